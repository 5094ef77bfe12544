package io.tarry.scheduler.index;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.Arrays;
import java.util.Collection;

/**
 * Points at a held record. Timers sort by due time, then by arrival.
 *
 * <pre>
 * 0       8         16         24      28      32
 * | dueMs | arrival | position | bytes | topic |
 * </pre>
 *
 * @param arrival counts all timers and cancels, from 1, in the order of the log
 * @param topic the number of the topic that it will go to
 */
public record Timer(long dueMs, long arrival, long position, int bytes, int topic) implements Comparable<Timer> {
    static final int BYTES = 32;

    /** A point in the order of timers, to search from. With an arrival of 0, it is before all that are due then. */
    public static Timer point(long dueMs, long arrival) {
        return new Timer(dueMs, arrival, 0, 0, 0);
    }

    /** The lowest point above this. */
    Timer successor() {
        return arrival == Long.MAX_VALUE ? point(dueMs + 1, 0) : point(dueMs, arrival + 1);
    }

    /** Sorting numbers is several times quicker than comparing objects, and leaves those next to nothing to do. */
    static Timer[] sorted(Collection<Timer> timers) {
        Timer[] given = timers.toArray(Timer[]::new);
        int indexBits = Integer.SIZE - Integer.numberOfLeadingZeros(given.length);
        var keys = new long[given.length];
        Arrays.setAll(keys, index -> given[index].dueMs << indexBits | index);
        Arrays.sort(keys);
        var sorted = new Timer[given.length];
        Arrays.setAll(sorted, place -> given[(int) (keys[place] & ((1L << indexBits) - 1))]);
        Arrays.sort(sorted);
        return sorted;
    }

    static Timer read(Decoder in) {
        return new Timer(in.getLong(), in.getLong(), in.getLong(), in.getInt(), in.getInt());
    }

    void write(Encoder out) {
        out.putLong(dueMs).putLong(arrival).putLong(position).putInt(bytes).putInt(topic);
    }

    @Override
    public int compareTo(Timer other) {
        return dueMs != other.dueMs ? Long.compare(dueMs, other.dueMs) : Long.compare(arrival, other.arrival);
    }
}
