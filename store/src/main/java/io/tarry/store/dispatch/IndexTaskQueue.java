package io.tarry.store.dispatch;

import io.tarry.store.env.IoTask;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Work for the thread of an index, in the order in which the writer posted it. Each task has a weight, for the memory
 * or the time that it stands for. When the mailbox is full, appends pause.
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

    /** Whether enough has gathered to wake the thread before it is needed. */
    public boolean isWorthWakingFor() {
        return weight.get() >= fullWeight / 16;
    }

    public boolean isFull() {
        return weight.get() >= fullWeight;
    }

    /** Runs what has been posted so far, and no more, so that a stream of arrivals cannot starve other work. */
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
