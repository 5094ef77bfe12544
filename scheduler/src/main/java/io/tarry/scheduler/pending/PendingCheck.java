package io.tarry.scheduler.pending;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.entry.ReleaseProgress;
import io.tarry.scheduler.entry.SetAsideEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.log.CommitLog;
import java.io.IOException;
import java.util.function.IntPredicate;

/**
 * Decides whether a timer is pending: not yet released, not cancelled, and for a topic that still exists. Thread-safe.
 */
public record PendingCheck(CommitLog log, IntPredicate hasTopic, CancelledTimerIndex cancelled) {
    /**
     * Returns whether a timer is pending. The answer reflects only those cancels and replacements that the
     * {@link CancelResolver} has resolved.
     */
    public boolean isPending(Timer timer, ReleaseProgress progress) throws IOException {
        // Check the log last. Cleaning removes a cancelled timer from the log before the index forgets the cancel, so
        // the other order could revive it.
        return !progress.isDone(timer)
                && topicExists(timer.topic())
                && !cancelled.contains(timer.position())
                && log.has(timer.position());
    }

    /**
     * Returns whether a topic exists. The schedule topic always does, because the placeholders of records that were
     * {@linkplain SetAsideEntry set aside} carry its number.
     */
    public boolean topicExists(int topic) {
        return topic == ScheduleTopic.NUMBER || hasTopic.test(topic);
    }
}
