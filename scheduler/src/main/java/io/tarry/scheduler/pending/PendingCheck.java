package io.tarry.scheduler.pending;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.entry.ReleaseProgress;
import io.tarry.scheduler.entry.SetAsideEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.log.CommitLog;
import java.io.IOException;
import java.util.function.IntPredicate;

/** Tells whether a timer is pending. Thread-safe. */
public record PendingCheck(CommitLog log, IntPredicate hasTopic, CancelledTimerIndex cancelled) {
    /** It knows only of the cancels and replacements that the {@link CancelResolver} has resolved. */
    public boolean isPending(Timer timer, ReleaseProgress progress) throws IOException {
        // Check the log last. Cleaning removes a withdrawn timer from the log before the index forgets the withdrawal,
        // so the
        // other order could revive it.
        return !progress.isDone(timer)
                && topicExists(timer.topic())
                && !cancelled.contains(timer.position())
                && log.has(timer.position());
    }

    /** The schedule topic's own number is that of the records which were {@linkplain SetAsideEntry set aside}. */
    public boolean topicExists(int topic) {
        return topic == ScheduleTopic.NUMBER || hasTopic.test(topic);
    }
}
