package io.tarry.scheduler.index;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;

/**
 * Points at a held record. Timers sort by due time, then by arrival.
 *
 * <pre>
 * 0       8            16        20         28
 * | dueMs | frameIndex | ordinal | position | bytes |
 * </pre>
 */
public record Timer(long dueMs, long frameIndex, int ordinal, long position, int bytes) implements Comparable<Timer> {
    static final int BYTES = 32;

    static Timer read(Decoder in) {
        return new Timer(in.getLong(), in.getLong(), in.getInt(), in.getLong(), in.getInt());
    }

    void write(Encoder out) {
        out.putLong(dueMs).putLong(frameIndex).putInt(ordinal).putLong(position).putInt(bytes);
    }

    @Override
    public int compareTo(Timer other) {
        return compareTo(other.dueMs, other.frameIndex, other.ordinal);
    }

    public int compareTo(long otherDueMs, long otherFrameIndex, int otherOrdinal) {
        if (dueMs != otherDueMs) {
            return Long.compare(dueMs, otherDueMs);
        }
        return frameIndex != otherFrameIndex
                ? Long.compare(frameIndex, otherFrameIndex)
                : Integer.compare(ordinal, otherOrdinal);
    }
}
