package io.tarry.scheduler.index;

import io.tarry.store.file.DamagedFileException;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The part of the {@link DueIndex} that belongs to one topic: its newest timers on the heap, and its slice of each run. */
final class TopicQueue {
    final int topic;
    final PriorityQueue<RunSlice> slices = new PriorityQueue<>(1);
    PriorityQueue<Timer> heap = new PriorityQueue<>(1);

    /** The first timer as of the last {@link #findHead}, by which the index orders its queues. */
    Timer head = Timer.point(0, 0);

    /** Whether the queue is left out of that order. */
    boolean suspended;

    TopicQueue(int topic) {
        this.topic = topic;
    }

    boolean isEmpty() {
        return heap.isEmpty() && slices.isEmpty();
    }

    long size() {
        return heap.size()
                + slices.stream()
                        .mapToLong(slice -> slice.end() - slice.headIndex())
                        .sum();
    }

    /** Sets {@link #head}. The queue must not be empty. */
    void findHead() throws DamagedFileException {
        Timer onDisk = slices.isEmpty() ? null : slices.element().head();
        head = onDisk == null || (!heap.isEmpty() && heap.element().compareTo(onDisk) < 0) ? heap.element() : onDisk;
    }

    /** Removes the head. Returns the run that it was in, or null if it was on the heap. */
    @Nullable
    TimerRun removeHead() throws DamagedFileException {
        if (head.equals(heap.peek())) {
            heap.remove();
            return null;
        }
        RunSlice slice = slices.remove();
        slice.takeUpTo(slice.headIndex() + 1);
        if (slice.hasHead()) {
            slices.add(slice);
        }
        return slice.run();
    }

    void addTo(DueScan scan) throws DamagedFileException {
        scan.include(heap);
        for (RunSlice slice : slices) {
            scan.include(slice);
        }
    }

    /** Counts the timers that are due from one time and before another. */
    long countBetween(long fromMs, long untilMs) throws DamagedFileException {
        long count = heapBetween(fromMs, untilMs).count();
        for (RunSlice slice : slices) {
            count += slice.indexOf(Timer.point(untilMs, 0)) - slice.indexOf(Timer.point(fromMs, 0));
        }
        return count;
    }

    /** Adds every {@code stride}th timer of that range to a list, after skipping some. Returns how many to skip in the next queue. */
    long sample(long fromMs, long untilMs, long skipped, long stride, List<Timer> sample) throws DamagedFileException {
        long next = skipped;
        List<Timer> inMemory = heapBetween(fromMs, untilMs).toList();
        for (; next < inMemory.size(); next += stride) {
            sample.add(inMemory.get((int) next));
        }
        next -= inMemory.size();
        for (RunSlice slice : slices) {
            int end = slice.indexOf(Timer.point(untilMs, 0));
            for (next += slice.indexOf(Timer.point(fromMs, 0)); next < end; next += stride) {
                sample.add(slice.at((int) next));
            }
            next -= end;
        }
        return next;
    }

    private Stream<Timer> heapBetween(long fromMs, long untilMs) {
        return heap.stream().filter(timer -> timer.dueMs() >= fromMs && timer.dueMs() < untilMs);
    }
}
