package io.tarry.broker.clean;

import io.tarry.broker.config.CleanupPolicy;
import io.tarry.broker.config.TopicPolicy;
import io.tarry.broker.topic.Partition;
import io.tarry.store.queue.ConsumeQueue;

/**
 * What one partition has to compact, and how pressing that is.
 *
 * @param dirtyBytes the size of the new batches that are old enough
 * @param worthIt whether those are the share of the partition that its topic asks for
 * @param due whether Kafka would compact it now
 * @param needsSeal whether it is due, and some of those batches are in the open segment
 */
record Backlog(Target target, long dirtyBytes, boolean worthIt, boolean due, boolean needsSeal) {
    /** Leaves out all from the first open transaction on, and the open segment unless the partition is due. */
    static Backlog of(Partition partition, ConsumeQueue queue, CompactionMarks.Mark mark, long sealedEnd, long nowMs) {
        TopicPolicy settings = partition.topic().policy();
        CleanupPolicy policy = settings.cleanup();
        long endSlot = queue.slotOfOffset(partition.stableOffset(), queue.slotCount());
        long cleanEnd = Math.max(mark.cleanEnd(), partition.startOffset());
        long dirtySlot = queue.slotOfOffset(cleanEnd, endSlot);
        long cleanBytes = queue.bytesBetween(queue.slotOfOffset(partition.startOffset(), endSlot), dirtySlot);
        long ripeSlot = policy.minCompactionLagMs() == 0
                ? endSlot
                : queue.slotAppendedAfter(nowMs - policy.minCompactionLagMs(), endSlot);
        long ripeBytes = queue.bytesBetween(dirtySlot, ripeSlot);

        long ageMs = ripeBytes == 0 ? -1 : Math.max(nowMs - queue.appendTimeMs(dirtySlot), 0);
        boolean rolled = ageMs >= policy.rollMs() || ripeBytes >= policy.rollBytes();
        boolean pressing = ageMs >= policy.maxCompactionLagMs() || (rolled && isWorthIt(policy, ripeBytes, cleanBytes));
        long sealedSlot = Math.min(queue.slotOfPosition(sealedEnd, endSlot), ripeSlot);
        long limit = sealedSlot > dirtySlot ? queue.lastOffset(sealedSlot - 1) + 1 : cleanEnd;
        long dirtyBytes = queue.bytesBetween(dirtySlot, sealedSlot);
        return new Backlog(
                new Target(partition, settings, cleanEnd, limit),
                dirtyBytes,
                isWorthIt(policy, dirtyBytes, cleanBytes),
                pressing || nowMs >= mark.nextTombstoneMs(),
                pressing && sealedSlot < ripeSlot);
    }

    private static boolean isWorthIt(CleanupPolicy policy, long dirtyBytes, long cleanBytes) {
        return dirtyBytes > 0 && dirtyBytes >= policy.minDirtyRatio() * (dirtyBytes + cleanBytes);
    }
}
