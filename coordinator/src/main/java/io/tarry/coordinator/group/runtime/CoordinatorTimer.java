package io.tarry.coordinator.group.runtime;

import io.tarry.store.env.Agent;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.server.util.timer.Timer;
import org.apache.kafka.server.util.timer.TimerTask;
import org.apache.kafka.server.util.timer.TimerTaskEntry;

/**
 * Runs the coordinator's time-outs on the broker's monotonic clock, and sleeps until the next one is due. It replaces
 * Kafka's own timer, which reads the system clock and wakes five times a second. Thread-safe.
 */
final class CoordinatorTimer extends Agent implements Timer {
    private static final int SMALLEST_SWEEP = 1024;

    /** Longer delays are cut to this, so that a deadline cannot overflow. */
    private static final long MAX_DELAY_NS = TimeUnit.DAYS.toNanos(36_500);

    /** A scheduled task. Kafka cancels a task by detaching it from its entry, without notifying the timer. */
    private record Timeout(long dueNs, TimerTaskEntry entry) {}

    private final Clock clock;
    private final long originNs;
    private final PriorityQueue<Timeout> byDueTime = new PriorityQueue<>(Comparator.comparingLong(Timeout::dueNs));
    /**
     * The time-outs of requests, which all have the same delay and so are due in insertion order. They have their own
     * queue because a cancelled time-out still references its request, which can be large. Requests finish roughly in
     * order, so each can be dropped from the front of this queue as soon as the next is added.
     */
    private final Deque<Timeout> ofRequests = new ArrayDeque<>();

    private final long requestTimeoutMs;
    private int sweepAtSize = SMALLEST_SWEEP;
    private long wakeAtNs = IDLE;
    private AgentRunner.Running running = () -> {};

    CoordinatorTimer(Clock clock, long requestTimeoutMs) {
        this.requestTimeoutMs = requestTimeoutMs;
        this.clock = clock;
        this.originNs = clock.monotonicNs();
    }

    static CoordinatorTimer start(Environment env, long requestTimeoutMs, Consumer<Throwable> onFailure) {
        var timeouts = new CoordinatorTimer(env.clock(), requestTimeoutMs);
        timeouts.running = env.runner().start("group-timeouts", timeouts, onFailure);
        return timeouts;
    }

    @Override
    public synchronized void add(TimerTask task) {
        long dueNs = nowNs() + Math.min(TimeUnit.MILLISECONDS.toNanos(Math.max(0, task.delayMs)), MAX_DELAY_NS);
        dropCancelledAtFront(ofRequests);
        Queue<Timeout> queue = task.delayMs == requestTimeoutMs ? ofRequests : byDueTime;
        queue.add(new Timeout(dueNs, new TimerTaskEntry(task, TimeUnit.NANOSECONDS.toMillis(dueNs))));
        // Purge cancelled time-outs periodically. They pile up because each heartbeat cancels a session time-out and
        // adds another.
        if (size() >= sweepAtSize) {
            List.of(ofRequests, byDueTime)
                    .forEach(each -> each.removeIf(timeout -> timeout.entry().cancelled()));
            sweepAtSize = Math.max(SMALLEST_SWEEP, 2 * size());
        }
        if (dueNs < wakeAtNs) {
            wakeAtNs = dueNs;
            wake();
        }
    }

    @Override
    public long work() {
        TimerTask due;
        synchronized (this) {
            Queue<Timeout> queue = queueThatIsDueFirst();
            Timeout first = queue.peek();
            if (first == null) {
                wakeAtNs = IDLE;
                return IDLE;
            }
            wakeAtNs = first.dueNs();
            long leftNs = first.dueNs() - nowNs();
            if (leftNs > 0) {
                return leftNs;
            }
            due = queue.remove().entry().timerTask;
        }
        due.run();
        return BUSY;
    }

    private Queue<Timeout> queueThatIsDueFirst() {
        dropCancelledAtFront(ofRequests);
        dropCancelledAtFront(byDueTime);
        return byDueTime.isEmpty()
                        || (!ofRequests.isEmpty()
                                && ofRequests.element().dueNs()
                                        < byDueTime.element().dueNs())
                ? ofRequests
                : byDueTime;
    }

    private static void dropCancelledAtFront(Queue<Timeout> queue) {
        while (!queue.isEmpty() && queue.element().entry().cancelled()) {
            queue.remove();
        }
    }

    private long nowNs() {
        return clock.monotonicNs() - originNs;
    }

    @Override
    public boolean advanceClock(long timeoutMs) {
        throw new UnsupportedOperationException("This timer drives itself.");
    }

    @Override
    public synchronized int size() {
        return ofRequests.size() + byDueTime.size();
    }

    @Override
    public void close() {
        running.stop();
    }
}
