package io.tarry.scheduler;

import io.tarry.store.key.KeyHashes;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.function.LongPredicate;

/**
 * The cancels and replacements that the scheduler's thread may not have seen when it planned a release. The writer checks
 * each release against them, so a record is never appended after the cancel that withdrew it. Owned by the writer thread.
 *
 * <p>Each is known by a key for the timer that it may hit: odd for an id, and even for an arrival. Two ids with one key
 * only cause a release to be planned again.
 */
final class Withdrawals {
    static final long NONE = 0;

    private record Withdrawal(long arrival, long key) {}

    private final Deque<Withdrawal> recent = new ArrayDeque<>();
    /** No release that is yet to be checked was planned before this arrival. Set by the scheduler's thread. */
    private volatile long seenThrough;

    static long keyOf(int topic, ByteBuffer id) {
        return KeyHashes.of(topic, id, id.position(), id.remaining()) | 1;
    }

    static long keyOf(long arrival) {
        return arrival << 1;
    }

    void seenThrough(long arrival) {
        seenThrough = arrival;
    }

    void add(long arrival, long key) {
        long seen = seenThrough;
        while (!recent.isEmpty() && recent.getFirst().arrival() <= seen) {
            recent.removeFirst();
        }
        recent.add(new Withdrawal(arrival, key));
    }

    /** Whether one that came after an arrival has a key that passes the test. */
    boolean anyAfter(long arrival, LongPredicate keys) {
        for (Iterator<Withdrawal> newestFirst = recent.descendingIterator(); newestFirst.hasNext(); ) {
            Withdrawal next = newestFirst.next();
            if (next.arrival() <= arrival) {
                return false;
            }
            if (keys.test(next.key())) {
                return true;
            }
        }
        return false;
    }

    void clear() {
        recent.clear();
    }
}
