package io.tarry.scheduler.index;

import io.tarry.store.file.DamagedFileException;
import java.util.Collection;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Reads timers in order without removing them from the index. It is valid only until the index changes. */
public final class DueScan {
    private final Timer after;
    private final long untilMs;
    private final PriorityQueue<Timer> inMemory = new PriorityQueue<>();
    private final PriorityQueue<SliceReader> readers = new PriorityQueue<>();

    /** Starts an empty scan of the timers that sort after a point and are due no later than a time. */
    DueScan(Timer after, long untilMs) {
        this.after = after;
        this.untilMs = untilMs;
    }

    /** Adds timers to the scan, such as those that have been taken out of the index. Call this before {@link #next}. */
    public void include(Collection<Timer> timers) {
        for (Timer timer : timers) {
            if (timer.dueMs() <= untilMs && timer.compareTo(after) > 0) {
                inMemory.add(timer);
            }
        }
    }

    void include(RunSlice slice) throws DamagedFileException {
        int index = slice.headDueMs() > untilMs ? slice.end() : slice.indexOf(after.successor());
        if (index < slice.end()) {
            readers.add(new SliceReader(slice, index));
        }
    }

    /** Returns the next timer, or null at the end. */
    public @Nullable Timer next() throws DamagedFileException {
        if (readers.isEmpty()
                || (!inMemory.isEmpty()
                        && inMemory.element().compareTo(readers.element().head()) < 0)) {
            return inMemory.poll();
        }
        SliceReader lowest = readers.remove();
        Timer timer = lowest.head();
        if (lowest.advance()) {
            readers.add(lowest);
        }
        return timer.dueMs() > untilMs ? null : timer;
    }
}
