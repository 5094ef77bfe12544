package io.tarry.broker.clean;

import io.tarry.broker.config.CleanupPolicy;
import io.tarry.broker.config.TopicPolicy;
import io.tarry.broker.topic.Partition;
import io.tarry.store.queue.ConsumeQueue;

/**
 * How much one partition has to compact, and how urgently.
 *
 * @param dirtyBytes the size of the uncompacted batches that are old enough to compact
 * @param reachesDirtyRatio whether those batches reach the topic's {@code min.cleanable.dirty.ratio}
 * @param due whether Kafka would compact the partition now
 * @param needsSeal whether the partition is due and some of its eligible batches are in the open segment
 */
record CompactionBacklog(
        CompactionTarget target, long dirtyBytes, boolean reachesDirtyRatio, boolean due, boolean needsSeal) {
    /**
     * Measures a partition's backlog. Batches from {@code endOffset} on are excluded. Batches in the open
     * segment count only towards {@code due} and {@code needsSeal}.
     */
    static CompactionBacklog of(
            Partition partition,
            ConsumeQueue queue,
            CleanerOffsets.Progress progress,
            long endOffset,
            long sealedEnd,
            long nowMs) {
        TopicPolicy settings = partition.topic().policy();
        CleanupPolicy policy = settings.cleanup();
        long endSlot = queue.slotOfOffset(endOffset, queue.slotCount());
        long cleanEnd = Math.max(progress.cleanEndOffset(), partition.startOffset());
        long dirtySlot = queue.slotOfOffset(cleanEnd, endSlot);
        long cleanBytes = queue.bytesBetween(queue.slotOfOffset(partition.startOffset(), endSlot), dirtySlot);
        long eligibleSlot = policy.minCompactionLagMs() == 0
                ? endSlot
                : queue.slotAppendedAfter(nowMs - policy.minCompactionLagMs(), endSlot);
        long eligibleBytes = queue.bytesBetween(dirtySlot, eligibleSlot);

        long ageMs = eligibleBytes == 0 ? -1 : Math.max(nowMs - queue.appendTimeMs(dirtySlot), 0);
        boolean rolled = ageMs >= policy.rollMs() || eligibleBytes >= policy.rollBytes();
        boolean urgent = ageMs >= policy.maxCompactionLagMs()
                || (rolled && reachesDirtyRatio(policy, eligibleBytes, cleanBytes));
        long sealedSlot = Math.min(queue.slotOfPosition(sealedEnd, endSlot), eligibleSlot);
        long limit = sealedSlot > dirtySlot ? queue.lastOffset(sealedSlot - 1) + 1 : cleanEnd;
        long dirtyBytes = queue.bytesBetween(dirtySlot, sealedSlot);
        return new CompactionBacklog(
                new CompactionTarget(partition, settings, cleanEnd, limit),
                dirtyBytes,
                reachesDirtyRatio(policy, dirtyBytes, cleanBytes),
                urgent || nowMs >= progress.nextTombstoneMs(),
                urgent && sealedSlot < eligibleSlot);
    }

    private static boolean reachesDirtyRatio(CleanupPolicy policy, long dirtyBytes, long cleanBytes) {
        return dirtyBytes > 0 && dirtyBytes >= policy.minDirtyRatio() * (dirtyBytes + cleanBytes);
    }
}
