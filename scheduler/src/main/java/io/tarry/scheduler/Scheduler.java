package io.tarry.scheduler;

import io.tarry.scheduler.accept.CancelBacklog;
import io.tarry.scheduler.accept.IdStates;
import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerEditor;
import io.tarry.scheduler.admin.TimerListing;
import io.tarry.scheduler.admin.TimerSearch;
import io.tarry.scheduler.admin.TimerStatistics;
import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.history.HistoryIndex;
import io.tarry.scheduler.history.HistoryReader;
import io.tarry.scheduler.pending.CancelResolver;
import io.tarry.scheduler.pending.CancelledTimerIndex;
import io.tarry.scheduler.pending.DamageLog;
import io.tarry.scheduler.pending.OutcomeRecorder;
import io.tarry.scheduler.pending.PendingByteLimit;
import io.tarry.scheduler.pending.PendingCheck;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.scheduler.pending.TimerCounters;
import io.tarry.scheduler.pending.TimerFinder;
import io.tarry.scheduler.release.DueRecordSource;
import io.tarry.scheduler.release.PendingQueries;
import io.tarry.scheduler.release.Releaser;
import io.tarry.scheduler.release.TargetPartition;
import io.tarry.scheduler.release.TimerFeed;
import io.tarry.scheduler.release.TimerReadAhead;
import io.tarry.store.Store;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.monitor.ThrottledLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Stores delayed records in the schedule topic, and releases each to its own partition when it is due. This class
 * assembles the scheduler's parts, and is what the broker calls.
 */
public final class Scheduler implements AutoCloseable {

    /**
     * The count of pending timers can lag by fewer than this many, because the release thread is not woken for every
     * frame. Within this distance of a topic's limit, it is.
     */
    private static final int NEAR_LIMIT_TIMERS = 100_000;

    /** A topic has more than a few cursors only if records that are already overdue keep arriving faster than they are released, latest first. */
    private static final int MAX_CURSORS = 1024;

    private final Store store;

    private final Clock clock;
    private final ScheduleTopic scheduleTopic;

    private final CancelBacklog backlog;
    private final PendingCheck pendingCheck;
    private final CancelResolver resolver;
    private final PendingTimers pending;
    private final TimerFeed feed;
    private final Releaser releaser;
    private final PendingQueries queries;
    private final PendingByteLimit byteLimit;
    private final HistoryIndex historyIndex;
    private final HistoryReader history;
    private final TimerAdmin admin;
    private final ThrottledLog unreadableLog;

    /** Registers the scheduler with a store that has not started yet. Tasks that may wait for the disk run on {@code readers}. */
    public Scheduler(
            Store store, Environment env, TargetPartition.Lookup partitions, Executor readers, TimerCounters counters) {
        this.store = store;

        clock = env.clock();
        unreadableLog = new ThrottledLog(LoggerFactory.getLogger(Scheduler.class), clock::monotonicNs);
        var damage = new DamageLog(clock);
        scheduleTopic = new ScheduleTopic(partitions, clock, counters::noteIgnored);
        backlog = new CancelBacklog(env.heap());

        var cancelled = new CancelledTimerIndex(store, env);
        pendingCheck = new PendingCheck(store.log(), topic -> partitions.rulesOf(topic) != null, cancelled);
        var finder = new TimerFinder(store, env, pendingCheck, damage);
        var outcomes = new OutcomeRecorder(store, store, partitions, cancelled, backlog, clock, damage);
        resolver = new CancelResolver(store, pendingCheck, finder, outcomes, backlog, counters);
        pending = new PendingTimers(store, env, pendingCheck, resolver);
        byteLimit = new PendingByteLimit(partitions, pending);

        releaser = new Releaser(
                store,
                store,
                clock,
                partitions,
                scheduleTopic.writer(),
                pending,
                counters,
                damage,
                new DueRecordSource(store.log(), store::copiesOf, damage),
                new TimerReadAhead(store.log(), pending, cancelled, partitions, damage, readers));
        queries = new PendingQueries(store, releaser, pending, finder);
        feed = new TimerFeed(store, store.indexFolder(""), pending, releaser, resolver, backlog, scheduleTopic, clock);

        historyIndex = new HistoryIndex(store, env);
        history = new HistoryReader(store.log(), historyIndex, partitions, clock, readers);
        var search = new TimerSearch(queries, readers);
        admin = new TimerAdmin(
                queries,
                new TimerStatistics(queries, resolver, partitions, counters),
                new TimerListing(store, search, damage, readers),
                new TimerEditor(
                        store,
                        partitions,
                        clock,
                        scheduleTopic.writer(),
                        backlog,
                        pendingCheck,
                        search,
                        counters,
                        damage),
                outcomes,
                history);

        store.addStateMachine(scheduleTopic);
        store.addIndex(feed);
        store.addIndex(historyIndex);
    }

    /**
     * Starts releasing, beginning with the records that fell due while the broker was down. The store must have
     * started.
     */
    public void start() {
        releaser.post(() -> pending.onResolver(resolver::startCounting));
        store.run("id-resolver", resolver);
        store.run("scheduler", releaser);
        store.run("history-indexer", historyIndex.agent());
        store.whenLeading(releaser::wake);
        store.whenLeading(resolver::wake);
    }

    /** Returns whether records may have the headers of series, tags, conditions, expiry and spread. Any thread may call this. */
    public boolean allowsSchedules() {
        return store.featureLevel().hasReached(FeatureLevel.SCHEDULES);
    }

    /**
     * Returns whether a batch has to go through {@link #withIdStates} before it is submitted. Besides a batch with conditions, that is one that
     * seems to exceed its topic's limit: cancels that have been acknowledged must be counted before it is refused. Any thread may call this.
     */
    public boolean needsLookup(int topic, TimerBatch batch) {
        return batch.hasConditions() || byteLimit.isExceededBy(topic, batch);
    }

    /** See {@link PendingQueries#withIdStates}. Any thread may call this. */
    public <R> CompletableFuture<R> withIdStates(
            List<TimerEntry> conditional, Function<IdStates, CompletableFuture<R>> write) {
        return queries.withIdStates(conditional, write);
    }

    /** Prepares the states for {@link #schedule} in the same command. Returns false if they are too old, and the ids have to be looked up again. */
    public boolean bringUpToDate(IdStates states) {
        return scheduleTopic.writer().bringUpToDate(states);
    }

    /**
     * Appends the timers and cancels of one topic to a frame. The calling command must have reserved {@link TimerBatch#maxEntryBytes} in it.
     *
     * @param states may be null if the batch has no conditions
     */
    public void schedule(FrameBuilder frame, int topic, TimerBatch batch, @Nullable IdStates states) {
        byteLimit.appended(topic, batch, scheduleTopic.writer().append(frame, batch, states));
    }

    /** Throws unless a topic can take a batch's timers, apart from the limit on their number. */
    public void checkTopicHasRoom(int topic, TimerBatch batch) {
        if (byteLimit.isExceededBy(topic, batch)) {
            throw new PolicyViolationException(
                    "The topic's pending records would take more than its delay.max.pending.bytes. Wait, cancel some, or raise that setting.");
        }
        if (scheduleTopic.writer().progress().of(topic).cursors().size() > MAX_CURSORS
                && batch.earliestDueMs() <= clock.wallMs()) {
            throw new TimeoutException(
                    "The topic has too many records that were overdue when they arrived. It takes more when it has released those.");
        }
    }

    /**
     * Pauses or resumes release. A pause stops every release that has not been appended yet. Any thread may call this.
     */
    public void setPaused(boolean paused) {
        releaser.setPaused(paused);
    }

    /**
     * Sets the release horizon: relayed topics release no timer that is due after it, because a cancel for that timer may still be in the relay's
     * inbox. Until the first call there is no horizon. Any thread may call this.
     */
    public void setHorizon(long dueMs) {
        releaser.setHorizon(dueMs);
    }

    /**
     * Returns whether a topic has at least this many records pending. The last few frames may not be counted yet. Any
     * thread may call this.
     */
    public boolean hasPending(int topic, long count) {
        long records = pending.pendingIn(topic).timers();
        if (records >= count - NEAR_LIMIT_TIMERS) {
            releaser.wakeForEveryFrame();
        }
        return records >= count;
    }

    /**
     * Throws if an index cannot be written to disk and has used up its share of the heap, so that it cannot take
     * another timer or cancel.
     */
    public void checkIndexesHaveRoom() {
        if (feed.isOverloaded()) {
            throw new KafkaStorageException(
                    "The broker cannot write its index of delayed records, as its log explains. Delays and cancels are accepted again when it can.");
        }
    }

    /** Returns the backlog that has to admit a write with cancels or timer ids before that write is submitted. */
    public CancelBacklog cancelBacklog() {
        return backlog;
    }

    public TimerAdmin admin() {
        return admin;
    }

    /**
     * Returns whether cleaning has to keep a timer, a cancel or a history entry. A timer is kept while it is pending. An entry that
     * cancelled or replaced a timer is kept for as long as a rebuild of the indexes would revive that timer without it.
     * Any thread may call this.
     */
    public boolean isLive(Entry entry) {
        if (entry.kind() == EntryKind.HISTORY || entry.kind() == EntryKind.OUTCOMES) {
            return entry.bodyBytes() >= Long.BYTES
                    && history.isRetained(entry.topic(), HistoryEntry.of(entry).writtenAtMs());
        }
        try {
            return entry.kind() == EntryKind.TIMER
                    ? isLive(TimerEntry.of(entry), entry.bodyPosition())
                    : isLive(CancelEntry.of(entry), entry.bodyPosition());
        } catch (IOException e) {
            unreadableLog.warn(
                    "Cleaning keeps a timer or a cancel, because it cannot tell whether that is needed: {}.",
                    e.getMessage());
            return true;
        }
    }

    private boolean isLive(TimerEntry timer, long position) throws IOException {
        return timer.arrival() > pending.settledThrough()
                || pendingCheck.isPending(
                        timer.timer(position), scheduleTopic.progress().of(timer.topic()))
                || (pendingCheck.cancelled().cancelledAny(timer.arrival())
                        && isNeededById(timer.topic(), timer.id(), position));
    }

    private boolean isLive(CancelEntry cancel, long position) throws IOException {
        CancelledTimerIndex cancelled = pendingCheck.cancelled();
        return cancel.arrival() > pending.settledThrough()
                || (cancel.id() == null
                        ? cancelled.hasCancelledTimerInLog(cancel.arrival())
                        : cancelled.cancelledAny(cancel.arrival())
                                && isNeededById(cancel.topic(), cancel.id(), position));
    }

    private boolean isNeededById(int topic, @Nullable ByteBuffer id, long position) throws IOException {
        return id != null
                && pendingCheck.topicExists(topic)
                && pendingCheck.cancelled().isNeededById(topic, id, position);
    }

    /** Makes the indexes drop their references to entries that cleaning has removed. Any thread may call this. */
    public void sweep() {
        releaser.post(pending::sweepSoon);
        historyIndex.sweep();
    }

    /** Closes the indexes. The store must have been closed first. */
    @Override
    public void close() {
        backlog.close();
        queries.close();
        pending.close();
        historyIndex.close();
    }
}
