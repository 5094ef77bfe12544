package io.tarry.scheduler.entry;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;

/**
 * Records how far release has got. It says: among the timers that arrived up to {@code arrivedThrough}, every one that
 * sorts at or before ({@code dueMs}, {@code arrival}) is done. A cursor is written in the same frame as the records
 * that it releases. A crash therefore keeps both or neither, which is what makes release exactly-once.
 */
public record ReleaseCursor(long arrivedThrough, long dueMs, long arrival) {
    public static final int BYTES = 24;

    public static ReleaseCursor upTo(Timer last, long arrivedThrough) {
        return new ReleaseCursor(arrivedThrough, last.dueMs(), last.arrival());
    }

    public static ReleaseCursor read(Decoder in) {
        return new ReleaseCursor(in.getLong(), in.getLong(), in.getLong());
    }

    public Encoder write(Encoder out) {
        return out.putLong(arrivedThrough).putLong(dueMs).putLong(arrival);
    }

    boolean covers(Timer timer) {
        return timer.arrival() <= arrivedThrough && reaches(timer.dueMs(), timer.arrival());
    }

    /** Returns whether this cursor covers every timer that the other covers. */
    boolean supersedes(ReleaseCursor other) {
        return other.arrivedThrough <= arrivedThrough && reaches(other.dueMs, other.arrival);
    }

    private boolean reaches(long otherDueMs, long otherArrival) {
        return otherDueMs < dueMs || (otherDueMs == dueMs && otherArrival <= arrival);
    }
}
