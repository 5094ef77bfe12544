package io.tarry.protocol.net;

import io.netty.channel.IoHandlerFactory;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.tarry.store.env.LendableThread;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * An event loop whose thread can be lent to the store to append to the log, without a slow disk stalling its
 * connections.
 *
 * <p>The loop's thread runs a lent task between two passes over its sockets. If the task has not returned after about
 * 100 ms, a standby thread serves the sockets until it does. Only one of the two threads is the event loop at any time.
 */
final class NetworkLoop extends SingleThreadIoEventLoop {
    private static final long CHECK_NS = TimeUnit.MILLISECONDS.toNanos(50);

    /** After this many checks with no lent task, the standby thread sleeps until the next lent task. */
    private static final int IDLE_CHECKS = 20;

    private static final long NO_TASK = 0;
    private static final long TAKEN_OVER = -1;

    private final Thread standby;

    /** Touched only by the loop's own thread. */
    private final Deque<Runnable> lentTasks;

    /** The sequence number of the lent task that is running, or {@link #NO_TASK} or {@link #TAKEN_OVER}. */
    private final AtomicLong runningTask = new AtomicLong(NO_TASK);

    private final Semaphore handedBack = new Semaphore(0);
    private volatile long lastTask;
    private volatile boolean lending;
    private volatile boolean standbyIsAsleep = true;

    /** {@code onNewThread} receives the loop's own thread, so that the caller can join it later. */
    NetworkLoop(String name, IoHandlerFactory io, Consumer<Thread> onNewThread) {
        this(name, io, onNewThread, new ArrayDeque<>());
    }

    private NetworkLoop(String name, IoHandlerFactory io, Consumer<Thread> onNewThread, Deque<Runnable> lentTasks) {
        super(
                null,
                (ThreadFactory) loop -> {
                    var thread = new OwnThread(loop, name, lentTasks);
                    onNewThread.accept(thread);
                    return thread;
                },
                io);
        this.lentTasks = lentTasks;
        standby = new FastThreadLocalThread(this::standBy, name + "-standby");
        standby.setDaemon(true);
    }

    /**
     * During a lent task, the loop's own thread does not count as the event loop, so that it cannot race with the
     * standby thread.
     */
    @Override
    public boolean inEventLoop(Thread thread) {
        return lending ? standby.equals(thread) : super.inEventLoop(thread);
    }

    @Override
    protected boolean runAllTasks(long timeoutNs) {
        boolean ranAny = super.runAllTasks(timeoutNs);
        for (Runnable task; (task = lentTasks.poll()) != null; ) {
            runLent(task);
            // This sends the responses that the task has completed, without polling the sockets first.
            ranAny |= super.runAllTasks(timeoutNs);
        }
        return ranAny;
    }

    /** Netty calls this overload only while it shuts the loop down. */
    @Override
    protected boolean runAllTasks() {
        boolean ranAny = super.runAllTasks();
        return runAllTasks(CHECK_NS) || ranAny;
    }

    /** Ends the standby's thread, and returns it. Call this once the loop's own thread has ended. */
    Thread stopStandby() {
        LockSupport.unpark(standby);
        return standby;
    }

    private void runLent(Runnable task) {
        long number = lastTask + 1;
        lastTask = number;
        lending = true;
        runningTask.set(number);
        if (standbyIsAsleep) {
            wakeStandby();
        }
        try {
            task.run();
        } finally {
            if (runningTask.getAndSet(NO_TASK) == TAKEN_OVER) {
                execute(() -> {}); // The empty task wakes the standby thread from its wait for the sockets.
                handedBack.acquireUninterruptibly();
            }
            lending = false;
        }
    }

    private void wakeStandby() {
        standbyIsAsleep = false;
        if (standby.getState() == Thread.State.NEW) {
            standby.start();
        }
        LockSupport.unpark(standby);
    }

    private void standBy() {
        long seenTask = NO_TASK;
        for (int idleChecks = 0; !isShutdown(); ) {
            long latestTask = lastTask;
            if (latestTask != seenTask) {
                seenTask = latestTask;
                idleChecks = 0;
            } else if (runningTask.compareAndSet(seenTask, TAKEN_OVER)) {
                serveUntilTaskReturns();
            } else if (++idleChecks >= IDLE_CHECKS) {
                standbyIsAsleep = true;
                if (lastTask == seenTask && runningTask.get() == NO_TASK) {
                    LockSupport.park();
                }
                continue;
            }
            LockSupport.parkNanos(CHECK_NS);
        }
    }

    private void serveUntilTaskReturns() {
        try {
            while (runningTask.get() == TAKEN_OVER) {
                runIo();
                super.runAllTasks(CHECK_NS);
            }
        } finally {
            handedBack.release();
        }
    }

    private static final class OwnThread extends FastThreadLocalThread implements LendableThread {
        private final Deque<Runnable> lentTasks;

        OwnThread(Runnable loop, String name, Deque<Runnable> lentTasks) {
            super(loop, name);
            this.lentTasks = lentTasks;
        }

        @Override
        public void runWhenFree(Runnable task) {
            if (!lentTasks.contains(task)) {
                lentTasks.add(task);
            }
        }
    }
}
