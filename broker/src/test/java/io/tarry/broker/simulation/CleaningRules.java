package io.tarry.broker.simulation;

import java.util.List;

/**
 * Decides which records a partition's settings allow cleaning to remove. Cleaning may have used any of the settings
 * that the topic has had since the record was appended.
 */
final class CleaningRules {
    /** Compaction gives tombstones a deadline, which can make each record of their batch this much longer. */
    private static final int GROWTH_PER_RECORD_BYTES = 10;

    private final Simulation simulation;
    private final ModelTopic topic;
    private final List<PlacedRecord> log;

    /** {@code log} is a live view of all records that the partition has ever had, indexed by offset. */
    CleaningRules(Simulation simulation, ModelTopic topic, List<PlacedRecord> log) {
        this.simulation = simulation;
        this.topic = topic;
        this.log = log;
    }

    boolean mayExpire(int offset) {
        PlacedRecord placed = log.get(offset);
        long bytesFromHere = log.stream()
                .skip(offset)
                .mapToLong(each -> each.bytes() + GROWTH_PER_RECORD_BYTES)
                .sum();
        return topic.shapesFrom(placed.firstShape()).stream()
                .filter(shape -> shape.cleans("delete"))
                .anyMatch(shape -> greatestAgeMs(placed) >= shape.number("retention.ms", Long.MAX_VALUE)
                        || bytesFromHere > shape.number("retention.bytes", Long.MAX_VALUE));
    }

    /**
     * Whether compaction may remove a record. {@code uncoversOlderValue} says that an earlier record of its key still
     * exists.
     */
    boolean mayBeCompacted(int offset, boolean uncoversOlderValue) {
        PlacedRecord placed = log.get(offset);
        String key = placed.received().key();
        boolean replaced = log.stream()
                .skip(offset + 1L)
                .anyMatch(later -> later.received().key().equals(key));
        boolean idleTombstone = placed.received().value() == null && !uncoversOlderValue;
        return topic.shapesFrom(placed.firstShape()).stream()
                .filter(shape ->
                        shape.cleans("compact") && greatestAgeMs(placed) >= shape.number("min.compaction.lag.ms", 0))
                .anyMatch(shape -> replaced || (idleTombstone && hasOutlivedATombstoneRetention(placed)));
    }

    /**
     * Checks every past {@code delete.retention.ms}, because a tombstone keeps its deadline when the settings change.
     */
    private boolean hasOutlivedATombstoneRetention(PlacedRecord tombstone) {
        return topic.shapesFrom(tombstone.firstShape()).stream()
                .anyMatch(shape -> greatestAgeMs(tombstone) >= shape.number("delete.retention.ms", Long.MAX_VALUE));
    }

    private long greatestAgeMs(PlacedRecord placed) {
        return simulation.tickCounter.wallMovedSinceMs(placed.earliestTick());
    }
}
