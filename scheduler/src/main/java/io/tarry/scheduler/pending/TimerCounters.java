package io.tarry.scheduler.pending;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.Cancellation;
import java.util.concurrent.atomic.LongAdder;

/** Counts what has happened to timers since the process started. Thread-safe. */
public final class TimerCounters {
    private final LongAdder released = new LongAdder();

    private final LongAdder cancelled = new LongAdder();
    private final LongAdder replaced = new LongAdder();
    private final LongAdder missedCancels = new LongAdder();
    private final LongAdder expired = new LongAdder();
    private final LongAdder ignored = new LongAdder();

    /** Counts a resolved cancellation, which has found this many pending timers. */
    void note(Cancellation cancellation, long hits) {
        CancelEntry cancel = cancellation.cancel();
        switch (cancel == null ? CancelEntry.Reason.REPLACE_ID : cancel.reason()) {
            case CANCEL_ID, CANCEL_HANDLE, CANCEL_TAG -> (hits > 0 ? cancelled : missedCancels).add(Math.max(hits, 1));
            case REPLACE_ID -> replaced.add(hits);
            case RELEASE_HANDLE -> released.add(hits);
            case MOVE_HANDLE -> {}
        }
    }

    public long releasedRecords() {
        return released.sum();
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

    /** The records and occurrences that were dropped because of their {@code x-delay-expire}. */
    public long expiredRecords() {
        return expired.sum();
    }

    /** The records that were not stored because of their {@code x-delay-if}. */
    public long ignoredRecords() {
        return ignored.sum();
    }

    /** Counts records that were delivered without a cancel of their timers. */
    public void noteReleased(int records) {
        released.add(records);
    }

    public void noteExpired(int records) {
        expired.add(records);
    }

    public void noteIgnored() {
        ignored.increment();
    }
}
