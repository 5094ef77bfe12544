package io.tarry.scheduler;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;

/**
 * A claim of progress: of the timers that arrived up to a frame, all that sort up to a point are done. It is written in
 * the same frame as the records that it releases, which is the whole argument for exactly once.
 *
 * <p>The body of a {@link EntryKind#CURSOR} entry is its four fields in order.
 */
record Cursor(long arrivedThroughFrame, long dueMs, long frameIndex, int ordinal) {
    static final int BYTES = 28;

    static Cursor upTo(Timer last, long arrivedThroughFrame) {
        return new Cursor(arrivedThroughFrame, last.dueMs(), last.frameIndex(), last.ordinal());
    }

    static Cursor read(Decoder in) {
        return new Cursor(in.getLong(), in.getLong(), in.getLong(), in.getInt());
    }

    Encoder write(Encoder out) {
        return out.putLong(arrivedThroughFrame)
                .putLong(dueMs)
                .putLong(frameIndex)
                .putInt(ordinal);
    }

    boolean covers(Timer timer) {
        return timer.frameIndex() <= arrivedThroughFrame && timer.compareTo(dueMs, frameIndex, ordinal) <= 0;
    }

    /** Whether this claims all that the other does. */
    boolean supersedes(Cursor other) {
        var otherLast = new Timer(other.dueMs, other.frameIndex, other.ordinal, 0, 0);
        return other.arrivedThroughFrame <= arrivedThroughFrame && otherLast.compareTo(dueMs, frameIndex, ordinal) <= 0;
    }
}
