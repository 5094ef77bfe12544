package io.tarry.scheduler.header;

import io.tarry.scheduler.rule.Series;
import io.tarry.store.command.FeatureLevel;
import org.jspecify.annotations.Nullable;

/**
 * What the delay headers of one batch are read against.
 *
 * @param defaultDelayMs if above 0, the delay of each record that sets no time
 * @param allowsSchedules whether the log has reached {@link FeatureLevel#SCHEDULES}
 * @param allowsIds false in a topic that is spread over shards, where a cancel could not find its record
 * @param imported for a series that is imported, the occurrence that was pending when it was exported. The record's time is then the due time
 *     of that occurrence.
 * @param isFromInbox whether the batch comes from the relay's inbox. It may have waited there, and so may a cancel that was sent in time.
 */
public record DelayContext(
        DelayRules rules,
        long defaultDelayMs,
        long nowMs,
        boolean allowsSchedules,
        boolean allowsIds,
        Series.@Nullable Occurrence imported,
        boolean isFromInbox) {

    /** Creates the context of a batch that a producer has just sent. */
    public DelayContext(DelayRules rules, long defaultDelayMs, long nowMs, boolean allowsSchedules) {
        this(
                rules,
                defaultDelayMs,
                nowMs,
                allowsSchedules,
                /* allowsIds= */ true,
                /* imported= */ null,
                /* isFromInbox= */ false);
    }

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
