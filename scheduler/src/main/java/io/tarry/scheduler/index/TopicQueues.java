package io.tarry.scheduler.index;

import static java.util.Objects.requireNonNull;

import io.tarry.store.file.DamagedFileException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The {@link TopicQueue} of each topic that has timers, ordered by their first timers. */
final class TopicQueues {
    private final Map<Integer, TopicQueue> byTopic = new HashMap<>();

    /** The queues that are not suspended. A queue's head must not change while it is in here. */
    private final NavigableSet<TopicQueue> byHead = new TreeSet<>((one, other) -> {
        int order = one.head.compareTo(other.head);
        return order != 0 ? order : Integer.compare(one.topic, other.topic);
    });

    private int heapTimers;

    @Nullable
    TopicQueue of(int topic) {
        return byTopic.get(topic);
    }

    /** Returns the queue with the first timer, among those that are not suspended. */
    @Nullable
    TopicQueue first() {
        return byHead.isEmpty() ? null : byHead.first();
    }

    Collection<TopicQueue> all() {
        return byTopic.values();
    }

    /** How many timers are on the heap, in all queues together. */
    int heapTimers() {
        return heapTimers;
    }

    void add(Timer timer) throws DamagedFileException {
        TopicQueue queue = byTopic.computeIfAbsent(timer.topic(), TopicQueue::new);
        boolean becomesHead = queue.isEmpty() || timer.compareTo(queue.head) < 0;
        queue.heap.add(timer);
        heapTimers++;
        if (becomesHead) {
            reorder(queue);
        }
    }

    /** Removes a queue's head. Returns the run that it was in, or null if it was on the heap. */
    @Nullable
    TimerRun removeHead(TopicQueue queue) throws DamagedFileException {
        TimerRun run = queue.removeHead();
        heapTimers -= run == null ? 1 : 0;
        reorder(queue);
        return run;
    }

    /** Takes every timer of a queue. */
    void drop(TopicQueue queue) throws DamagedFileException {
        heapTimers -= queue.heap.size();
        queue.heap.clear();
        for (RunSlice slice; (slice = queue.slices.poll()) != null; ) {
            slice.takeUpTo(slice.end());
        }
        reorder(queue);
    }

    /** Replaces the timers on the heap with the run that they were written to. */
    void spilledTo(TimerRun run) throws DamagedFileException {
        run.slices().forEach(slice -> requireNonNull(of(slice.topic())).heap = new PriorityQueue<>(1));
        heapTimers = 0;
        attach(run);
    }

    void attach(TimerRun run) throws DamagedFileException {
        for (RunSlice slice : run.slices()) {
            if (slice.hasHead()) {
                TopicQueue queue = byTopic.computeIfAbsent(slice.topic(), TopicQueue::new);
                queue.slices.add(slice);
                reorder(queue);
            }
        }
    }

    void detach(TimerRun run) throws DamagedFileException {
        for (RunSlice slice : run.slices()) {
            if (slice.hasHead()) {
                TopicQueue queue = requireNonNull(of(slice.topic()));
                queue.slices.remove(slice);
                reorder(queue);
            }
        }
    }

    void setSuspended(int topic, boolean value) {
        TopicQueue queue = of(topic);
        if (queue != null && queue.suspended != value) {
            queue.suspended = value;
            if (value) {
                byHead.remove(queue);

            } else {
                byHead.add(queue);
            }
        }
    }

    private void reorder(TopicQueue queue) throws DamagedFileException {
        byHead.remove(queue);
        if (queue.isEmpty()) {
            byTopic.remove(queue.topic);

            return;
        }
        queue.findHead();
        if (!queue.suspended) {
            byHead.add(queue);
        }
    }

    void clear() {
        byTopic.clear();
        byHead.clear();

        heapTimers = 0;
    }
}
