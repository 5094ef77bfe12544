package io.tarry.store.testing;

import io.tarry.store.env.Agent;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.env.Clock;
import java.util.ArrayDeque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** An executor whose tasks take turns with the agents of a {@link SteppedRunner}. A task that throws fails the test. */
public final class SteppedLoop extends AbstractExecutorService implements ScheduledExecutorService, AgentRunner.Pool {
    private final Clock clock;
    private final Queue<Runnable> ready = new ArrayDeque<>();
    private final Queue<Scheduled<?>> scheduled = new PriorityQueue<>();
    private final Agent agent = new Agent() {
        @Override
        public long work() {
            return runOne();
        }
    };
    private final AgentRunner.Running running;
    private boolean stopped;

    SteppedLoop(String name, AgentRunner runner, Clock clock) {
        this.clock = clock;
        this.running = runner.start(name, agent, failure -> {
            throw new AssertionError("A task of " + name + " threw", failure);
        });
    }

    private long runOne() {
        while (!scheduled.isEmpty() && scheduled.element().dueNs <= clock.monotonicNs()) {
            ready.add(scheduled.remove());
        }
        if (ready.isEmpty()) {
            return scheduled.isEmpty() ? Agent.IDLE : scheduled.element().getDelay(TimeUnit.NANOSECONDS);
        }
        ready.remove().run();
        return Agent.BUSY;
    }

    @Override
    public void execute(Runnable task) {
        if (stopped) {
            throw new RejectedExecutionException("The executor has stopped");
        }
        ready.add(task);
        agent.wake();
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        return schedule(Executors.callable(task), delay, unit);
    }

    @Override
    public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
        var future = new Scheduled<>(task, clock.monotonicNs() + unit.toNanos(delay));
        scheduled.add(future);
        agent.wake();
        return future;
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long delay, long period, TimeUnit unit) {
        throw new UnsupportedOperationException("Nothing in the broker polls");
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long delay, long period, TimeUnit unit) {
        throw new UnsupportedOperationException("Nothing in the broker polls");
    }

    /** Runs the queued tasks before it stops, as a real pool does. */
    @Override
    public void stop() {
        shutdownNow().forEach(Runnable::run);
    }

    @Override
    public void shutdown() {
        stop();
    }

    @Override
    public List<Runnable> shutdownNow() {
        stopped = true;
        running.stop();
        List<Runnable> left = List.copyOf(ready);
        ready.clear();
        return left;
    }

    @Override
    public boolean isShutdown() {
        return stopped;
    }

    @Override
    public boolean isTerminated() {
        return stopped;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
        return stopped;
    }

    private final class Scheduled<V> extends FutureTask<V> implements ScheduledFuture<V> {
        private final long dueNs;

        Scheduled(Callable<V> task, long dueNs) {
            super(task);
            this.dueNs = dueNs;
        }

        @Override
        protected void setException(Throwable failure) {
            throw new AssertionError("A scheduled task threw", failure);
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return unit.convert(dueNs - clock.monotonicNs(), TimeUnit.NANOSECONDS);
        }

        @Override
        public int compareTo(Delayed other) {
            return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
        }
    }
}
