package io.tarry.scheduler;

import io.tarry.scheduler.entry.CancelEntry;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/** What has happened to timers since the start. Thread-safe. */
final class TimerCounters {
    final LongAdder released = new LongAdder();
    final LongAdder releasedByOperator = new LongAdder();
    final LongAdder cancelled = new LongAdder();
    final LongAdder replaced = new LongAdder();
    final LongAdder missedCancels = new LongAdder();

    /** Forgets the cancels and replacements that recovery has replayed. */
    void resetWithdrawals() {
        List.of(releasedByOperator, cancelled, replaced, missedCancels).forEach(LongAdder::reset);
    }

    /** {@code hit} says whether the entry found a pending timer to withdraw. */
    void note(Withdrawal withdrawal, boolean hit) {
        CancelEntry cancel = withdrawal.cancel();
        switch (cancel == null ? CancelEntry.Reason.REPLACE_ID : cancel.reason()) {
            case CANCEL_ID, CANCEL_HANDLE -> (hit ? cancelled : missedCancels).increment();
            case REPLACE_ID -> replaced.add(hit ? 1 : 0);
            case RELEASE_HANDLE -> releasedByOperator.add(hit ? 1 : 0);
        }
    }
}
