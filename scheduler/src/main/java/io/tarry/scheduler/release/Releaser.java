package io.tarry.scheduler.release;

import static java.util.Objects.requireNonNullElse;

import io.tarry.scheduler.accept.ScheduleWriter;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.scheduler.index.DueScan;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.DamageLog;
import io.tarry.scheduler.pending.IndexQuery;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.scheduler.pending.TimerCounters;
import io.tarry.scheduler.rule.SeriesCalendar;
import io.tarry.store.command.FeatureLevel;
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
    /** The test clock stops after this many timers even if none of them needs that, so that its search is short. */
    private static final int MAX_CLOCK_SCAN = 8192;
    /** Sleeps are measured on the monotonic clock, so this bounds how late a step of the wall clock makes a record. */
    private static final long MAX_SLEEP_MS = 1000;

    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private final WriteQueue writes;
    private final LeaderState leadership;
    private final Clock clock;
    private final TargetPartition.Lookup partitions;
    private final ScheduleWriter writer;
    private final PendingTimers pending;
    private final TimerCounters counters;
    private final ReleaseLateness lateness;
    private final DamageLog damage;
    private final DueRecordSource records;
    private final TimerReadAhead readAhead;
    private final IndexTaskQueue taskQueue;
    private final DueSelector selector;
    private final SeriesCalendar calendar = new SeriesCalendar();
    private final List<ReleaseStep> inFlight = new ArrayList<>();
    private final List<CompletableFuture<Boolean>> awaitingCatchUp = new ArrayList<>();
    /** For each plan outside the usual steps that is in progress, the last arrival that it saw. */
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
            ScheduleWriter writer,
            PendingTimers pending,
            TimerCounters counters,
            DamageLog damage,
            DueRecordSource records,
            TimerReadAhead readAhead) {
        this.writes = writes;
        this.leadership = leadership;
        this.clock = clock;
        this.partitions = partitions;
        this.writer = writer;
        this.selector = new DueSelector(pending, partitions, records);
        this.pending = pending;
        this.counters = counters;
        this.damage = damage;
        this.lateness = new ReleaseLateness(clock.monotonicNs());
        this.records = records;
        this.readAhead = readAhead;
        this.taskQueue = new IndexTaskQueue(MAX_QUEUED_ENTRIES, writes::wakeWriter);
        this.chain = new ReleaseStep.Chain(writer, this::isPaused, partitions, clock, writes.maxEntryBytes());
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
        noteOverload();
    }

    private void noteOverload() {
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
     * Starts a plan outside the usual steps, such as an operator's release. The writer remembers all cancellations from now on, until the returned
     * task is run on the release thread.
     */
    IoTask beginPlan() {
        Long arrivedThrough = pending.arrivedThrough();
        otherPlans.add(arrivedThrough);
        return () -> otherPlans.remove(arrivedThrough);
    }

    private void stepEnded(ReleaseStep step) throws IOException {
        inFlight.remove(step);
        if (step.outcome() == ReleaseStep.Outcome.APPENDED) {
            counters.noteReleased(step.timers().size() - step.damaged().size() - step.expiredRecords());
            counters.noteExpired(step.expiredRecords());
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
        // This is asked before catching up. A node that begins to lead after that may have just dispatched the former
        // leader's last releases and cancels, which this thread has yet to see.
        boolean isLeading = leadership.isLeading();
        catchUp();
        long oldestPlan =
                inFlight.isEmpty() ? pending.arrivedThrough() : inFlight.get(0).plannedThrough();
        writer.recentCancels().seenThrough(Math.min(oldestPlan, requireNonNullElse(otherPlans.peek(), oldestPlan)));
        long nowMs = clock.wallMs();
        long sleepNs = releaseNextStep(nowMs, /* mayRelease= */ isLeading && !paused);
        boolean readingAhead = !paused && readAhead.advance(nowMs, this::wake);
        if (pending.maintain() || readingAhead) {
            sleepNs = BUSY;
        } else if (pending.due().hasUnwrittenTimers()) {
            sleepNs = Math.min(sleepNs, RunSet.RETRY_NS);
        }
        noteOverload();
        wakesAtMs = sleepNs == IDLE ? Long.MAX_VALUE : nowMs + TimeUnit.NANOSECONDS.toMillis(sleepNs);
        // The writer may have queued a timer without waking this thread, because it compared the due time with the old
        // wakesAtMs. So look at the queue again after setting it.
        return taskQueue.isEmpty() ? sleepNs : BUSY;
    }

    /** See {@link DueSelector#setHorizon}. It takes effect after the entries that have committed so far. Any thread may call this. */
    public void setHorizon(long dueMs) {
        post(() -> selector.setHorizon(dueMs));
    }

    /** Notes that a topic's settings have changed, or that it has been deleted. */
    void topicChanged(int topic) {
        selector.settingsChanged(topic);
        readAhead.restart();
    }

    /** Completes when no record is left that could be released now. A pause or a pace can leave due ones, but the horizon is waited for. Any thread may call this. */
    public CompletableFuture<?> whenCaughtUp() {
        var caughtUp = new CompletableFuture<Boolean>();
        post(() -> awaitingCatchUp.add(caughtUp));
        return caughtUp;
    }

    /**
     * Returns the first time up to {@code untilMs} at which a test clock has to stop, so that no occurrence is skipped, no record expires
     * and a pace is kept. Call this when release has caught up.
     */
    public long nextClockStopMs(long untilMs) throws IOException {
        long limitMs = Math.min(untilMs, selector.nextPacedMs());
        DueScan scan = pending.due()
                .scan(topic -> !pending.due().isSuspended(topic), Timer.point(clock.wallMs(), Long.MAX_VALUE), limitMs);
        int seen = 0;
        for (Timer next; !paused && (next = scan.next()) != null; ) {
            TopicDelayRules rules = partitions.rulesOf(next.topic());
            if (++seen == MAX_CLOCK_SCAN
                    || (rules != null
                            && pending.isPending(next)
                            && (rules.isPaced() || records.dependsOnLateness(next)))) {
                return next.dueMs();
            }
        }
        return paused ? untilMs : limitMs;
    }

    private long releaseNextStep(long nowMs, boolean mayRelease) throws IOException {
        if (midFrame) {
            return IDLE;
        }

        long nextMs = selector.nextReleaseMs(nowMs);
        if (!mayRelease || nextMs > nowMs) {
            if (!pending.skipToPending()) {
                return BUSY;
            }
            if (inFlight.isEmpty() && !selector.waitsForHorizon()) {
                awaitingCatchUp.forEach(caughtUp -> caughtUp.complete(true));
                awaitingCatchUp.clear();
            }
            nextMs = selector.nextReleaseMs(nowMs);
            return !mayRelease || nextMs == Long.MAX_VALUE
                    ? IDLE
                    : TimeUnit.MILLISECONDS.toNanos(Math.min(Math.max(nextMs - nowMs, 0), MAX_SLEEP_MS));
        }
        if (awaitsCopies || !hasRoomForStep()) {
            return IDLE;
        }
        long backOffNs = retryAtNs - clock.monotonicNs();
        if (backOffNs > 0) {
            return backOffNs;
        }
        if (inFlight.isEmpty()) {
            chain = new ReleaseStep.Chain(writer, this::isPaused, partitions, clock, writes.maxEntryBytes());
            chainIsBroken = false;
        }
        startStep(nowMs);
        return BUSY;
    }

    private void startStep(long nowMs) throws IOException {
        boolean hasSchedules = leadership.featureLevel().hasReached(FeatureLevel.SCHEDULES);
        List<Timer> taken = selector.take(
                nowMs, Math.min(stepBytes, writes.maxEntryBytes() / TimerEntry.MAX_RELEASE_FACTOR), hasSchedules);
        try (var due = new TimerRecords(taken, records)) {
            due.leaveOutCancelled(pending.unresolved());
            if (!records.hasAskedFor(due.damaged())) {
                pending.due().putBack(due.timers());
                askOtherNodes(due.damaged());
            } else if (!due.timers().isEmpty()) {
                records.forgetCopies();
                var plan = new ReleasePlan(
                        due.records(),
                        partitions,
                        topic -> hasSchedules && partitions.keepsHistory(topic),
                        calendar,
                        nowMs);
                records.setAside(due.damaged(), plan.newTimers());
                var step = new ReleaseStep(
                        due,
                        plan,
                        selector.cursorsFor(due.timers(), nowMs, hasSchedules),
                        chain,
                        ended -> post(() -> stepEnded(ended)));
                inFlight.add(step);
                writes.submit(step);
            }
        }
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
}
