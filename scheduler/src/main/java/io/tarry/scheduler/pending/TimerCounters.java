package io.tarry.scheduler.pending;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.Cancellation;
import java.util.concurrent.atomic.LongAdder;

/** Counts what has happened to timers since the process started. Thread-safe. */
public final class TimerCounters {
    private final LongAdder released = new LongAdder();
    private final LongAdder releasedByOperator = new LongAdder();
    private final LongAdder cancelled = new LongAdder();
    private final LongAdder replaced = new LongAdder();
    private final LongAdder missedCancels = new LongAdder();

    /** Counts a resolved cancellation. {@code hit} says whether it found a pending timer. */
    void note(Cancellation cancellation, boolean hit) {
        CancelEntry cancel = cancellation.cancel();
        switch (cancel == null ? CancelEntry.Reason.REPLACE_ID : cancel.reason()) {
            case CANCEL_ID, CANCEL_HANDLE -> (hit ? cancelled : missedCancels).increment();
            case REPLACE_ID -> replaced.add(hit ? 1 : 0);
            case RELEASE_HANDLE -> releasedByOperator.add(hit ? 1 : 0);
        }
    }

    public long releasedRecords() {
        return released.sum() + releasedByOperator.sum();
    }

    public long cancelledRecords() {
        return cancelled.sum();
    }

    public long replacedRecords() {
        return replaced.sum();
    }

    /** The cancels that found nothing pending, because they came too late or before their record. */
    public long missedCancels() {
        return missedCancels.sum();
    }

    /** Counts records that were released because they were due. */
    public void noteReleased(int records) {
        released.add(records);
    }
}
