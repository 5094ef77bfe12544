package io.tarry.scheduler.header;

import io.tarry.scheduler.rule.Series;
import org.jspecify.annotations.Nullable;

/**
 * What the delay headers of one batch are read against.
 *
 * @param defaultDelayMs if above 0, the delay of each record that sets no time
 * @param allowsSchedules whether the log has reached {@link FeatureLevel#SCHEDULES}
 * @param imported for a series that is imported, the occurrence that was pending when it was exported. The record's time is then the due time
 *     of that occurrence.
 */
public record DelayContext(
        DelayRules rules,
        long defaultDelayMs,
        long nowMs,
        boolean allowsSchedules,
        Series.@Nullable Occurrence imported) {
    /** Returns the longest wait that is accepted. */
    long maxDelayMs() {
        return Math.min(rules.maxDelayMs(), Long.MAX_VALUE - nowMs);
    }

    /** Throws unless a wait that the header causes is within the broker's limit. */
    void checkWait(HeaderValue cause, long waitMs) {
        if (waitMs > maxDelayMs()) {
            throw cause.invalid("is further off than the broker's delay.max.ms of " + rules.maxDelayMs());
        }
    }
}
