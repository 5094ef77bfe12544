package io.tarry.broker.clean;

import io.tarry.broker.config.CleanupPolicy;
import io.tarry.broker.config.TopicPolicy;
import io.tarry.broker.topic.Partition;
import io.tarry.store.log.format.QueueId;

/** The state of one partition during a round of compaction. Owned by the cleaner thread. */
final class CompactionTarget {
    final Partition partition;
    final QueueId id;
    final CleanupPolicy policy;
    /**
     * Earlier rounds have compacted up to this offset: no key repeats below it, and no aborted record is left there.
     */
    final long cleanEnd;
    /** The round may compact up to this offset, exclusive. */
    final long limit;

    /** The keys from {@link #cleanEnd} up to this offset are in the round's {@link OffsetMap}. */
    long mappedEnd;
    /** The earliest time at which a tombstone or marker that this round has kept may be removed. */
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

    /** Excludes the partition from the rest of the round. */
    void markDamaged() {
        damaged = true;
    }

    boolean isDamaged() {
        return damaged;
    }

    /**
     * Whether the round may still compact this partition. Any change of the topic's settings excludes it, even a change
     * that was reverted, because its batches may have moved between files in the meantime. That is why the policy is
     * compared by identity.
     */
    @SuppressWarnings("ReferenceEquality")
    boolean isActive() {
        return !damaged
                && partition.topic().policy() == settings
                && !partition.topic().isDeleted();
    }
}
