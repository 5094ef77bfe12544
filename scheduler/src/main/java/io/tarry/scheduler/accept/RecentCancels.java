package io.tarry.scheduler.accept;

import io.tarry.scheduler.entry.Cancellation;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.function.LongPredicate;

/**
 * Remembers the cancels and replacements that were appended recently. The release thread may have planned a release
 * without seeing them, so the writer checks each release against them. That is why a record is never appended after the
 * entry that cancelled it. Owned by the writer thread.
 *
 * <p>Only the {@linkplain Cancellation#key key} of each entry is kept. A false match does no harm, because the release
 * is then planned again.
 */
public final class RecentCancels {
    /**
     * One transaction can hold millions of cancels. Beyond this many, the oldest are forgotten and are then taken to
     * match every key.
     */
    private static final int MAX_REMEMBERED = 64 * 1024;

    private record Appended(long arrival, long key) {}

    private final Deque<Appended> recent = new ArrayDeque<>();
    private long forgottenThrough;

    /**
     * Every release that the writer has yet to check was planned with the entries up to this arrival in view, so those
     * can be forgotten. Set by the release thread.
     */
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

    /** Returns whether a cancel or replacement after the given arrival may have a key that passes the test. */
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
