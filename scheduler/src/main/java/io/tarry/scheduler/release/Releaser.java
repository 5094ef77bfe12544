package io.tarry.scheduler.release;

import static java.util.Objects.requireNonNullElse;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.DamageLog;
import io.tarry.scheduler.pending.IndexQuery;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.scheduler.pending.TimerCounters;
import io.tarry.store.command.LeaderState;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.dispatch.IndexTaskQueue;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.env.IoTask;
import io.tarry.store.sorted.RunSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The release thread. It sleeps until the earliest timer is due, and then releases in steps of bounded size, with a few
 * in flight at once. It owns the {@link PendingTimers}, which other threads reach by posting tasks to it.
 */
public final class Releaser extends Agent {
    private static final int MAX_STEP_BYTES = 512 * 1024;
    private static final int MAX_STEPS_IN_FLIGHT = 4;
    private static final int MAX_QUEUED_ENTRIES = 64 * 1024;
    /** The most cancelled timers that are skipped at once, so that posted tasks are not kept waiting. */
    private static final int MAX_SKIPPED = 4096;
    /** Sleeps are measured on the monotonic clock, so this bounds how late a step of the wall clock makes a record. */
    private static final long MAX_SLEEP_MS = 1000;

    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private final WriteQueue writes;
    private final LeaderState leadership;
    private final Clock clock;
    private final TargetPartition.Lookup partitions;
    private final ScheduleTopic scheduleTopic;
    private final PendingTimers pending;
    private final TimerCounters counters;
    private final ReleaseLateness lateness;
    private final DamageLog damage;
    private final DueRecordSource records;
    private final TimerReadAhead readAhead;
    private final IndexTaskQueue taskQueue;
    private final List<ReleaseStep> inFlight = new ArrayList<>();
    /** For each release by an operator that is in progress, the last arrival that its plan saw. */
    private final PriorityQueue<Long> otherPlans = new PriorityQueue<>();

    private ReleaseStep.Chain chain;
    /** Whether a step was left out of the log. No other step may start until all those in flight have ended. */
    private boolean chainIsBroken;

    private long retryAtNs;

    /**
     * Whether only a part of a frame has been received. Its remaining timers may be due sooner, so nothing may be
     * released yet.
     */
    private boolean midFrame;

    private boolean awaitsCopies;
    private volatile boolean overloaded;
    /**
     * The size of the next step. It shrinks while cancels keep overtaking steps, because a small step is less likely to
     * be overtaken.
     */
    private int stepBytes = MAX_STEP_BYTES;

    private volatile boolean paused;
    /**
     * The time at which this thread next wakes by itself. The writer wakes it for any timer that is due before then.
     */
    private volatile long wakesAtMs = Long.MAX_VALUE;

    private volatile boolean wakesForEveryFrame;

    public Releaser(
            WriteQueue writes,
            LeaderState leadership,
            Clock clock,
            TargetPartition.Lookup partitions,
            ScheduleTopic scheduleTopic,
            PendingTimers pending,
            TimerCounters counters,
            DamageLog damage,
            DueRecordSource records,
            TimerReadAhead readAhead) {
        this.writes = writes;
        this.leadership = leadership;
        this.clock = clock;
        this.partitions = partitions;
        this.scheduleTopic = scheduleTopic;
        this.pending = pending;
        this.counters = counters;
        this.damage = damage;
        this.lateness = new ReleaseLateness(clock.monotonicNs());
        this.records = records;
        this.readAhead = readAhead;
        this.taskQueue = new IndexTaskQueue(MAX_QUEUED_ENTRIES, writes::wakeWriter);
        this.chain = new ReleaseStep.Chain(scheduleTopic, this::isPaused, clock);
        this.retryAtNs = clock.monotonicNs();
    }

    IndexTaskQueue taskQueue() {
        return taskQueue;
    }

    public boolean isPaused() {
        return paused;
    }

    public void setPaused(boolean value) {
        paused = value;
        wake();
    }

    /**
     * Queues the changes that a committed frame, or a part of one, makes to the pending timers. Called by the writer
     * thread.
     */
    void committed(List<IoTask> changes, boolean endsFrame, long earliestDueMs, boolean isUrgent) {
        taskQueue.post(changes.size(), () -> {
            for (IoTask change : changes) {
                change.run();
            }
            midFrame = !endsFrame;
        });
        if (isUrgent || earliestDueMs < wakesAtMs || taskQueue.isWorthWakingFor() || wakesForEveryFrame) {
            wake();
        }
    }

    /**
     * Returns whether the due index cannot be written and has used up its share of the heap. Any thread may call this.
     */
    boolean isOverloaded() {
        return overloaded;
    }

    /**
     * Applies all queued changes and tasks. Another thread may call this only while the release thread is not running.
     */
    void catchUp() throws IOException {
        taskQueue.drain();
        pending.exchangeWithResolver();
        boolean wasOverloaded = overloaded;
        overloaded = pending.due().isOverloaded();
        if (wasOverloaded && !overloaded) {
            writes.wakeWriter();
        }
    }

    public ReleaseLateness.Summary lateness() {
        return lateness.summary(clock.monotonicNs());
    }

    /**
     * Makes the writer wake this thread for every frame from now on. That keeps the counts of pending timers current
     * when a topic is near its limit. Any thread may call this.
     */
    public void wakeForEveryFrame() {
        wakesForEveryFrame = true;
    }

    /** Runs a task on the release thread, after all entries that have committed so far. Any thread may call this. */
    public void post(IoTask task) {
        taskQueue.post(0, task);
        wake();
    }

    /** Like {@link #post}, for a task that has a result. */
    public <T> CompletableFuture<T> ask(IndexQuery<T> query) {
        var answer = new CompletableFuture<T>();
        post(query.into(answer));
        return answer;
    }

    public List<Timer> timersInFlight() {
        return inFlight.stream().flatMap(step -> step.timers().stream()).toList();
    }

    /**
     * Starts a release outside the usual steps. The writer remembers all cancellations from now on, until the returned
     * task is run on the release thread.
     */
    public IoTask beginPlan() {
        Long arrivedThrough = pending.arrivedThrough();
        otherPlans.add(arrivedThrough);
        return () -> otherPlans.remove(arrivedThrough);
    }

    private void stepEnded(ReleaseStep step) {
        inFlight.remove(step);
        if (step.outcome() == ReleaseStep.Outcome.APPENDED) {
            counters.noteReleased(step.timers().size() - step.damaged().size());
            lateness.note(step.timers(), step.appendTimeMs(), clock.monotonicNs());
            step.damaged().forEach(damage::setAside);
            stepBytes = Math.min(2 * stepBytes, MAX_STEP_BYTES);
            return;
        }
        pending.due().putBack(step.timers());
        chainIsBroken = true;
        if (step.outcome() == ReleaseStep.Outcome.OVERTAKEN) {
            stepBytes = Math.max(stepBytes / 4, 1);
        } else {
            retryAtNs = clock.monotonicNs() + RETRY_NS;
        }
    }

    @Override
    public long work() throws IOException {
        catchUp();
        long oldestPlan =
                inFlight.isEmpty() ? pending.arrivedThrough() : inFlight.get(0).plannedThrough();
        scheduleTopic
                .cancellations()
                .seenThrough(Math.min(oldestPlan, requireNonNullElse(otherPlans.peek(), oldestPlan)));
        long nowMs = clock.wallMs();
        long sleepNs = releaseNextStep(nowMs);
        boolean readingAhead = !paused && readAhead.advance(nowMs, this::wake);
        if (pending.maintain() || readingAhead) {
            sleepNs = BUSY;
        } else if (pending.due().hasUnwrittenTimers()) {
            sleepNs = Math.min(sleepNs, RunSet.RETRY_NS);
        }
        wakesAtMs = sleepNs == IDLE ? Long.MAX_VALUE : nowMs + TimeUnit.NANOSECONDS.toMillis(sleepNs);
        // The writer may have queued a timer without waking this thread, because it compared the due time with the old
        // wakesAtMs. So look at the queue again after setting it.
        return taskQueue.isEmpty() ? sleepNs : BUSY;
    }

    /**
     * Drops timers that are no longer pending from the front of the index. Returns false if it stopped early, and has
     * to be called again.
     */
    public boolean skipToPending() throws IOException {
        for (int skipped = 0; skipped < MAX_SKIPPED; skipped++) {
            Timer first = pending.due().peek();
            if (first == null || pending.isPending(first)) {
                return true;
            }
            pending.due().removeFirst();
        }
        return false;
    }

    private long releaseNextStep(long nowMs) throws IOException {
        if (!skipToPending()) {
            return BUSY;
        }
        Timer first = pending.due().peek();
        if (first == null || paused || midFrame || awaitsCopies || !leadership.isLeading() || !hasRoomForStep()) {
            return IDLE;
        }
        if (first.dueMs() > nowMs) {
            return TimeUnit.MILLISECONDS.toNanos(Math.min(first.dueMs() - nowMs, MAX_SLEEP_MS));
        }
        long backOffNs = retryAtNs - clock.monotonicNs();
        if (backOffNs > 0) {
            return backOffNs;
        }
        if (inFlight.isEmpty()) {
            chain = new ReleaseStep.Chain(scheduleTopic, this::isPaused, clock);
            chainIsBroken = false;
        }
        var plan = new ReleasePlan(takeDue(nowMs), pending.unresolved(), records, partitions, nowMs);
        if (!records.hasAskedFor(plan.damaged())) {
            pending.due().putBack(plan.timers());
            askOtherNodes(plan.damaged());
        } else if (!plan.timers().isEmpty()) {
            records.forgetCopies();
            var step = new ReleaseStep(
                    plan,
                    records.setAside(plan.damaged()),
                    pending.arrivedThrough(),
                    chain,
                    ended -> post(() -> stepEnded(ended)));
            inFlight.add(step);
            writes.submit(step);
        }
        return BUSY;
    }

    /**
     * Returns whether another step may start. The limit on bytes keeps several records that are each larger than a step
     * from being on the heap together.
     */
    private boolean hasRoomForStep() {
        return inFlight.isEmpty()
                || (!chainIsBroken
                        && inFlight.size() < MAX_STEPS_IN_FLIGHT
                        && inFlight.stream().mapToLong(ReleaseStep::recordBytes).sum()
                                < MAX_STEPS_IN_FLIGHT * MAX_STEP_BYTES);
    }

    /**
     * Asks the other nodes for damaged records, after the resolver has caught up. A damaged record's id cannot be
     * compared with the unresolved cancels, so only the resolver can find that it was cancelled.
     */
    private void askOtherNodes(List<Timer> damaged) {
        awaitsCopies = true;
        pending.onResolver(() -> {
            var unused = records.askOtherNodes(damaged)
                    .whenComplete((takeAnswers, noAnswer) -> post(() -> otherNodesAnswered(takeAnswers)));
        });
    }

    private void otherNodesAnswered(@Nullable IoTask takeAnswers) throws IOException {
        awaitsCopies = false;
        if (takeAnswers == null) {
            retryAtNs = clock.monotonicNs() + RETRY_NS;
        } else {
            takeAnswers.run();
        }
    }

    private List<Timer> takeDue(long nowMs) throws IOException {
        var due = new ArrayList<Timer>();
        long roomBytes = Math.min(stepBytes, writes.maxEntryBytes());
        for (Timer next; (next = pending.due().peek()) != null && next.dueMs() <= nowMs; ) {
            roomBytes -= next.bytes() + TimerEntry.MAX_RELEASE_GROWTH_BYTES;
            if (roomBytes < 0 && !due.isEmpty()) {
                break;
            }
            pending.due().removeFirst();
            if (pending.isPending(next)) {
                due.add(next);
            }
        }
        return due;
    }
}
