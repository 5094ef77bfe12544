package io.tarry.scheduler.index;

import io.tarry.store.file.DamagedFileException;

/** The timers of one topic in a {@link TimerRun}, which are taken in order. There can be one for each topic and run, so it is kept small. */
final class RunSlice implements Comparable<RunSlice> {
    private final TimerRun run;
    private final int topic;
    private final int end;
    private int headIndex;
    private long headDueMs;
    private long headArrival;

    RunSlice(TimerRun run, TimerRun.Range range) throws DamagedFileException {
        this.run = run;
        this.topic = range.topic();
        this.end = range.end();
        this.headIndex = range.from();
        loadHead();
    }

    TimerRun run() {
        return run;
    }

    int topic() {
        return topic;
    }

    /** The index in the run of the first timer that has not been taken. */
    int headIndex() {
        return headIndex;
    }

    int end() {
        return end;
    }

    boolean hasHead() {
        return headIndex < end;
    }

    long headDueMs() {
        return headDueMs;
    }

    Timer head() throws DamagedFileException {
        return at(headIndex);
    }

    Timer at(int index) throws DamagedFileException {
        return run.at(index, topic);
    }

    /** Takes all timers before an index. */
    void takeUpTo(int index) throws DamagedFileException {
        run.noteTaken(index - headIndex);
        headIndex = index;
        loadHead();
    }

    private void loadHead() throws DamagedFileException {
        if (hasHead()) {
            Timer head = head();
            headDueMs = head.dueMs();
            headArrival = head.arrival();
        }
    }

    /** Returns the index of the first timer that has not been taken and does not sort before a point, or {@link #end}. */
    int indexOf(Timer point) throws DamagedFileException {
        int low = headIndex;
        int high = headDueMs > point.dueMs() ? low : end;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (at(middle).compareTo(point) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** Compares the slices' first timers. */
    @Override
    public int compareTo(RunSlice other) {
        return headDueMs != other.headDueMs
                ? Long.compare(headDueMs, other.headDueMs)
                : Long.compare(headArrival, other.headArrival);
    }
}
