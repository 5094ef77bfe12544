package io.tarry.broker.simulation;

import java.util.List;

/** What one partition's settings allow to disappear. Any settings that a record has lived under may have judged it. */
final class CleaningRules {
    /** Compaction gives tombstones a deadline, which can make each record of their batch this much longer. */
    private static final int GROWTH_PER_RECORD_BYTES = 10;

    private final Simulation simulation;
    private final ModelTopic topic;
    private final List<PlacedRecord> log;

    /** The log is a view, by offset, of all that the partition has held. */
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

    /** @param uncoversOlderValue whether an earlier record of its key is still there */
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

    /** A tombstone keeps the deadline that it was given, also when the settings change. */
    private boolean hasOutlivedATombstoneRetention(PlacedRecord tombstone) {
        return topic.shapesFrom(tombstone.firstShape()).stream()
                .anyMatch(shape -> greatestAgeMs(tombstone) >= shape.number("delete.retention.ms", Long.MAX_VALUE));
    }

    private long greatestAgeMs(PlacedRecord placed) {
        return simulation.timeline.wallMovedSinceMs(placed.earliestTick());
    }
}
