package io.tarry.scheduler.index;

import io.tarry.store.file.DamagedFileException;

/** Reads the timers of a {@link RunSlice} in order, without taking them. */
final class SliceReader implements Comparable<SliceReader> {
    private final RunSlice slice;
    private int index;
    private Timer head;

    /** Starts at an index before the slice's end. */
    SliceReader(RunSlice slice, int index) throws DamagedFileException {
        this.slice = slice;
        this.index = index;
        this.head = slice.at(index);
    }

    Timer head() {
        return head;
    }

    /** Moves to the next timer, and returns whether there is one. */
    boolean advance() throws DamagedFileException {
        if (++index == slice.end()) {
            return false;
        }
        head = slice.at(index);
        return true;
    }

    @Override
    public int compareTo(SliceReader other) {
        return head.compareTo(other.head);
    }
}
