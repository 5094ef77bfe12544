package io.tarry.broker.simulation;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** The model of one partition's pending timers. It checks when, and in what order, they are released. */
final class ModelTimers {
    private static final long NOT_YET = Long.MAX_VALUE;

    /** For each record, the tick at which this process's wall clock first reached its due time. */
    private final Map<SentRecord, Long> fellDueAt = new LinkedHashMap<>();

    private long watchedWallMs = NOT_YET;

    void add(SentRecord record) {
        watchedWallMs = NOT_YET;
        fellDueAt.put(record, NOT_YET);
    }

    void watchClock(long wallMs, long tick) {
        if (wallMs == watchedWallMs) {
            return;
        }
        watchedWallMs = wallMs;
        fellDueAt.replaceAll(
                (record, at) -> at == NOT_YET && wallMs >= record.earliestDueMs() ? Long.valueOf(tick) : at);
    }

    /**
     * Resets the due ticks. A new process does not know what the clock showed earlier, and finds all timers pending
     * together.
     */
    void recovered() {
        watchedWallMs = NOT_YET;
        fellDueAt.replaceAll((record, at) -> NOT_YET);
    }

    /** Returns the tick at which the record fell due. */
    long released(SentRecord record) {
        long dueTick = fellDueAt.remove(record);
        Violation.check(dueTick != NOT_YET, "%s came early", record);
        for (SentRecord other : fellDueAt.keySet()) {
            Violation.check(
                    !other.batch.wasStoredBefore(dueTick) || !other.surelySortsBefore(record),
                    "%s has overtaken %s, or that was lost",
                    record,
                    other);
        }
        return dueTick;
    }

    void checkReleasedUpTo(long wallMs) {
        for (SentRecord record : fellDueAt.keySet()) {
            Violation.check(!record.batch.isStored() || record.latestDueMs() > wallMs, "%s is late or lost", record);
        }
    }

    long lastDueMs() {
        return fellDueAt.keySet().stream()
                .mapToLong(SentRecord::latestDueMs)
                .max()
                .orElse(0);
    }

    Stream<String> ids() {
        return fellDueAt.keySet().stream().map(record -> record.id);
    }
}
