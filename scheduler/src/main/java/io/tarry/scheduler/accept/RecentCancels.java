package io.tarry.scheduler.accept;

import io.tarry.scheduler.entry.Cancellation;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.function.LongPredicate;

/**
 * The cancels and replacements that have been appended, and that the release thread may not have seen when it planned a
 * release. The writer checks each release against them, so a record is never appended after the cancel that withdrew
 * it. Owned by the writer thread.
 *
 * <p>Each is known only by its {@linkplain Cancellation#key key}. A false match merely has a release planned again.
 */
public final class RecentCancels {
    /**
     * One transaction can have millions. Beyond this many the oldest are forgotten, and count as matching every key.
     */
    private static final int MAX_REMEMBERED = 64 * 1024;

    private record Appended(long arrival, long key) {}

    private final Deque<Appended> recent = new ArrayDeque<>();
    private long forgottenThrough;

    /** No release that is yet to be checked was planned before this arrival. Set by the release thread. */
    private volatile long seenThrough;

    public void seenThrough(long arrival) {
        seenThrough = arrival;
    }

    void add(long arrival, long key) {
        long seen = seenThrough;
        while (!recent.isEmpty() && (recent.getFirst().arrival() <= seen || recent.size() >= MAX_REMEMBERED)) {
            forgottenThrough = recent.removeFirst().arrival();
        }
        recent.add(new Appended(arrival, key));
    }

    /** Whether one that came after an arrival may have a key that passes the test. */
    public boolean anyAfter(long arrival, LongPredicate keys) {
        for (Iterator<Appended> newestFirst = recent.descendingIterator(); newestFirst.hasNext(); ) {
            Appended next = newestFirst.next();
            if (next.arrival() <= arrival) {
                return false;
            }
            if (keys.test(next.key())) {
                return true;
            }
        }
        return forgottenThrough > arrival;
    }

    void clear() {
        recent.clear();
        forgottenThrough = 0;
    }
}
