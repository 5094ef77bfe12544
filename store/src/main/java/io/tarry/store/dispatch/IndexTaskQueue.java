package io.tarry.store.dispatch;

import io.tarry.store.env.IoTask;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A FIFO queue of tasks from the writer thread to an index's own thread. Each task has a weight, which estimates its
 * memory or running time. While the total weight is at the limit, appends pause.
 */
public final class IndexTaskQueue {
    private record WeightedTask(int weight, IoTask task) {}

    private final Queue<WeightedTask> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicInteger weight = new AtomicInteger();
    private final int fullWeight;
    private final Runnable onRoom;

    public IndexTaskQueue(int fullWeight, Runnable onRoom) {
        this.fullWeight = fullWeight;
        this.onRoom = onRoom;
    }

    public void post(int taskWeight, IoTask task) {
        weight.addAndGet(taskWeight);
        tasks.add(new WeightedTask(taskWeight, task));
    }

    public boolean isEmpty() {
        return tasks.isEmpty();
    }

    /** Whether enough work is queued to justify waking the index's thread before anyone needs the results. */
    public boolean isWorthWakingFor() {
        return weight.get() >= fullWeight / 16;
    }

    public boolean isFull() {
        return weight.get() >= fullWeight;
    }

    /**
     * Runs only the tasks that were queued before this call, so that a steady stream of new tasks cannot starve other
     * work.
     */
    public void drain() throws IOException {
        for (int left = tasks.size(); left > 0; left--) {
            WeightedTask next = tasks.remove();
            next.task().run();
            if (weight.getAndAdd(-next.weight()) >= fullWeight) {
                onRoom.run();
            }
        }
    }
}
