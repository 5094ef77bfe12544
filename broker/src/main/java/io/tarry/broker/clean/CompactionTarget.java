package io.tarry.broker.clean;

import io.tarry.broker.config.CleanupPolicy;
import io.tarry.broker.config.TopicPolicy;
import io.tarry.broker.topic.Partition;
import io.tarry.store.log.format.QueueId;

/** One partition's part in a round of compaction. */
final class CompactionTarget {
    final Partition partition;
    final QueueId id;
    final CleanupPolicy policy;
    /** No key repeats below this offset, and no record there is aborted. */
    final long cleanEnd;
    /** The round may go up to this offset. */
    final long limit;

    /** Up to where the keys from {@link #cleanEnd} on are in the round's table. */
    long mappedEnd;
    /** The earliest time at which a tombstone or a marker that the round has kept may go. */
    long nextTombstoneMs = Long.MAX_VALUE;

    private final TopicPolicy settings;
    private boolean damaged;

    CompactionTarget(Partition partition, TopicPolicy settings, long cleanEnd, long limit) {
        this.partition = partition;
        this.id = partition.id();
        this.policy = settings.cleanup();
        this.settings = settings;
        this.cleanEnd = cleanEnd;
        this.limit = limit;
        this.mappedEnd = cleanEnd;
    }

    /** Leaves the partition as it is for the rest of the round. */
    void markDamaged() {
        damaged = true;
    }

    boolean isDamaged() {
        return damaged;
    }

    /** Any change of settings ends its part, even one that is undone: meanwhile, its batches may have changed files. */
    @SuppressWarnings("ReferenceEquality")
    boolean isActive() {
        return !damaged
                && partition.topic().policy() == settings
                && !partition.topic().isDeleted();
    }
}
