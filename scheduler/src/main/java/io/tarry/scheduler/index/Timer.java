package io.tarry.scheduler.index;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.sorted.RadixSort;
import java.util.Arrays;
import java.util.Collection;

/**
 * An item of the due index, which points at a delayed record in the log. Timers sort by due time, then by arrival.
 *
 * <pre>
 * 0       8         16         24      28      32
 * | dueMs | arrival | position | bytes | topic |
 * </pre>
 *
 * @param arrival the timer's number among all timers and cancels, counted from 1 in the order of the log
 * @param topic the number of the topic that the record will go to
 */
public record Timer(long dueMs, long arrival, long position, int bytes, int topic) implements Comparable<Timer> {
    static final int BYTES = 32;

    /**
     * Returns a point in the order of timers, to search from. With an arrival of 0, it sorts before every timer that is
     * due at that time.
     */
    public static Timer point(long dueMs, long arrival) {
        return new Timer(dueMs, arrival, 0, 0, 0);
    }

    /** Returns the lowest point that sorts after this timer. */
    Timer successor() {
        return arrival == Long.MAX_VALUE ? point(dueMs + 1, 0) : point(dueMs, arrival + 1);
    }

    /**
     * Sorts timers. It first sorts their due times as primitive longs, which is several times quicker than comparing
     * objects. The final sort of the objects then only has to order timers with equal due times.
     */
    static Timer[] sorted(Collection<Timer> timers) {
        Timer[] given = timers.toArray(Timer[]::new);
        var dueTimesMs = new long[given.length];
        Arrays.setAll(dueTimesMs, index -> given[index].dueMs);
        int[] order = RadixSort.orderOf(dueTimesMs);
        var sorted = new Timer[given.length];
        Arrays.setAll(sorted, place -> given[order[place]]);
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
