package io.tarry.scheduler.accept;

import io.tarry.scheduler.entry.TimerKeys;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Iterator;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the cancels and replacements that were appended recently. The release thread may have planned a release
 * without seeing them, so the writer checks each release against them. That is why a record is never appended after the
 * entry that cancelled it. Owned by the writer thread.
 *
 * <p>Only the {@linkplain TimerKeys key} of each entry is kept. A false match does no harm, because the release
 * is then planned again.
 */
public final class RecentCancels {
    /**
     * One transaction can hold millions of cancels. Beyond this many, the oldest are forgotten and are then taken to
     * match every key.
     */
    private static final int MAX_REMEMBERED = 64 * 1024;

    /** A cancel, or a timer with an id. For the latter, {@code timer} says how it can be cancelled in turn. */
    record Appended(long arrival, long key, @Nullable TimerKeys timer) {}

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

    void add(Appended entry) {
        long seen = seenThrough;
        while (!recent.isEmpty() && (recent.getFirst().arrival() <= seen || recent.size() >= MAX_REMEMBERED)) {
            forgottenThrough = recent.removeFirst().arrival();
        }
        recent.add(entry);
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

    /** Returns the entries after an arrival in order, or null if some of them have been forgotten. */
    @Nullable
    Collection<Appended> after(long arrival) {
        if (forgottenThrough > arrival) {
            return null;
        }
        var later = new ArrayDeque<Appended>();
        for (Iterator<Appended> newestFirst = recent.descendingIterator(); newestFirst.hasNext(); ) {
            Appended next = newestFirst.next();
            if (next.arrival() <= arrival) {
                break;
            }
            later.addFirst(next);
        }
        return later;
    }

    void clear() {
        recent.clear();
        forgottenThrough = 0;
    }
}
