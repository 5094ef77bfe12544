package io.tarry.scheduler;

import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** Work for the scheduler's thread, in the order in which the writer posted it. When it is full, appends pause. */
final class Inbox {
    private static final int FULL_TIMERS = 128 * 1024;
    private static final int WAKE_TIMERS = 8 * 1024;

    interface Task {
        void run() throws IOException;
    }

    private record Mail(int timers, Task task) {}

    private final Queue<Mail> mail = new ConcurrentLinkedQueue<>();
    private final AtomicInteger timers = new AtomicInteger();
    private final Runnable onRoom;

    Inbox(Runnable onRoom) {
        this.onRoom = onRoom;
    }

    /** Adds a task that holds this many timers in memory. */
    void post(int heldTimers, Task task) {
        timers.addAndGet(heldTimers);
        mail.add(new Mail(heldTimers, task));
    }

    boolean isEmpty() {
        return mail.isEmpty();
    }

    boolean isWorthWakingFor() {
        return timers.get() >= WAKE_TIMERS;
    }

    boolean isFull() {
        return timers.get() >= FULL_TIMERS;
    }

    /** Runs what has been posted so far, and no more, so that a stream of arrivals cannot starve release. */
    void drain() throws IOException {
        for (int left = mail.size(); left > 0; left--) {
            Mail next = mail.remove();
            next.task().run();
            if (timers.getAndAdd(-next.timers()) >= FULL_TIMERS) {
                onRoom.run();
            }
        }
    }
}
