package io.tarry.scheduler.entry;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.EntryKind;

/**
 * A claim of progress: of the timers up to an arrival, all that sort up to a point are done. It is written in the same
 * frame as the records that it releases, which is the whole argument for exactly once.
 *
 * <p>The body of a {@link EntryKind#CURSOR} entry is its three fields in order, and then for each topic that got
 * records, the topic's number and how many.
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

    /** Whether this claims all that the other does. */
    boolean supersedes(ReleaseCursor other) {
        return other.arrivedThrough <= arrivedThrough && reaches(other.dueMs, other.arrival);
    }

    private boolean reaches(long otherDueMs, long otherArrival) {
        return otherDueMs < dueMs || (otherDueMs == dueMs && otherArrival <= arrival);
    }
}
