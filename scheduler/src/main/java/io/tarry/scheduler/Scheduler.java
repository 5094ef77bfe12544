package io.tarry.scheduler;

import io.tarry.scheduler.accept.CancelBacklog;
import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerListing;
import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.pending.CancelResolver;
import io.tarry.scheduler.pending.CancelledTimerIndex;
import io.tarry.scheduler.pending.DamageLog;
import io.tarry.scheduler.pending.PendingCheck;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.scheduler.pending.TimerCounters;
import io.tarry.scheduler.release.DueRecordSource;
import io.tarry.scheduler.release.Releaser;
import io.tarry.scheduler.release.TargetPartition;
import io.tarry.scheduler.release.TimerFeed;
import io.tarry.scheduler.release.TimerReadAhead;
import io.tarry.store.Store;
import io.tarry.store.env.Environment;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.monitor.ThrottledLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Executor;
import org.apache.kafka.common.errors.KafkaStorageException;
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

    private final Store store;

    private final ScheduleTopic scheduleTopic = new ScheduleTopic();

    private final CancelBacklog backlog;
    private final PendingCheck pendingCheck;
    private final CancelResolver resolver;
    private final PendingTimers pending;
    private final TimerFeed feed;
    private final Releaser releaser;
    private final TimerAdmin admin;
    private final ThrottledLog unreadableLog;

    /**
     * Registers the scheduler with a store that has not started yet. Tasks that may wait for the disk run on
     * {@code readers}.
     */
    public Scheduler(
            Store store, Environment env, TargetPartition.Lookup partitions, Executor readers, TimerCounters counters) {
        this.store = store;
        unreadableLog = new ThrottledLog(LoggerFactory.getLogger(Scheduler.class), env.clock()::monotonicNs);
        var damage = new DamageLog(env.clock());
        backlog = new CancelBacklog(env.heap());
        pendingCheck = new PendingCheck(
                store.log(), topic -> partitions.find(topic, 0) != null, new CancelledTimerIndex(store, env));
        resolver = new CancelResolver(store, env, pendingCheck, backlog, counters, damage);
        pending = new PendingTimers(store, env, pendingCheck, resolver);
        var readAhead = new TimerReadAhead(store.log(), pending, pendingCheck.cancelled(), damage, readers);
        releaser = new Releaser(
                store,
                store,
                env.clock(),
                partitions,
                scheduleTopic,
                pending,
                counters,
                damage,
                new DueRecordSource(store.log(), store::copiesOf, damage),
                readAhead);
        admin = new TimerAdmin(
                store.log(),
                store,
                partitions,
                env.clock(),
                pendingCheck,
                scheduleTopic,
                pending,
                resolver,
                counters,
                releaser,
                new TimerListing(store, pending, releaser, damage, readers));
        feed = new TimerFeed(store, store.indexFolder(""), pending, releaser, resolver, backlog, scheduleTopic);
        store.addStateMachine(scheduleTopic);
        store.addIndex(feed);
    }

    /**
     * Starts releasing, beginning with the records that fell due while the broker was down. The store must have
     * started.
     */
    public void start() {
        releaser.post(() -> pending.onResolver(resolver::startCounting));
        store.run("id-resolver", resolver);
        store.run("scheduler", releaser);
        store.whenLeading(releaser::wake);
    }

    /**
     * Appends a batch's timers and cancels to a frame. The calling command must have reserved
     * {@link TimerBatch#maxEntryBytes} in it.
     */
    public void schedule(FrameBuilder frame, TimerBatch records) {
        scheduleTopic.append(frame, records);
    }

    /**
     * Pauses or resumes release. A pause stops every release that has not been appended yet. Any thread may call this.
     */
    public void setPaused(boolean paused) {
        releaser.setPaused(paused);
    }

    /**
     * Returns whether a topic has at least this many records pending. The last few frames may not be counted yet. Any
     * thread may call this.
     */
    public boolean hasPending(int topic, long count) {
        long records = pending.pendingIn(topic);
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
     * Returns whether cleaning has to keep a timer or a cancel. A timer is kept while it is pending. An entry that
     * cancelled or replaced a timer is kept for as long as a rebuild of the indexes would revive that timer without it.
     * Any thread may call this.
     */
    public boolean isLive(Entry entry) {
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
                || pendingCheck.isPending(timer.timer(position), scheduleTopic.progress())
                || (pendingCheck.cancelled().cancelledAny(timer.arrival())
                        && isNeededById(timer.topic(), timer.id(), position));
    }

    private boolean isLive(CancelEntry cancel, long position) throws IOException {
        CancelledTimerIndex cancelled = pendingCheck.cancelled();
        return cancel.arrival() > pending.settledThrough()
                || (cancel.namesHandle()
                        ? cancelled.isNeededByHandle(cancel.arrival())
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
    }

    /** Closes the indexes. The store must have been closed first. */
    @Override
    public void close() {
        backlog.close();
        pending.close();
    }
}
