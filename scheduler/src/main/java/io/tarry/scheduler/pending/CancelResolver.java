package io.tarry.scheduler.pending;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.accept.CancelBacklog;
import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.ReleaseProgress;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Environment;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.hash.HashIndex;
import io.tarry.store.sorted.IndexStorage;
import io.tarry.store.sorted.RunSet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Works out which timer each cancel or replacement applies to. The answer depends only on the order of the log, so
 * every node and every rebuild finds the same. A lookup may read the disk, so the resolver has a thread of its own, for
 * which neither the writer nor a release waits.
 *
 * <p>The resolver receives entries only through the release thread. Its indexes are therefore never ahead of the due
 * index, and a checkpoint captures both at the same entry.
 */
public final class CancelResolver extends Agent implements AutoCloseable {
    /** A cancellation to resolve, with the progress of release at its place in the log. */
    record Task(Cancellation cancellation, ReleaseProgress progress) {}

    /** A pending timer. If its entry is damaged, only the position can be relied on. */
    public record Found(Timer timer, boolean damaged) {}

    /** The resolver's part of a checkpoint. */
    record Capture(Map<Integer, Long> cancelledByTopic, LogIndex.Capture ids, LogIndex.Capture cancelled) {}

    /**
     * Lookups are done in groups of this size. After each group, its room in the {@link CancelBacklog} goes to waiting
     * writes.
     */
    private static final int TASKS_PER_TURN = 1024;

    private final IndexStorage store;
    private final PendingCheck pendingCheck;
    private final CancelledTimerIndex cancelled;
    private final CancelBacklog backlog;
    private final TimerCounters counters;
    private final DamageLog damage;

    /** Maps the hash of a topic and an id to the positions of the timers that had that id. */
    private final HashIndex ids;

    private final TopicCounts cancelledByTopic = new TopicCounts();
    private final Queue<IoTask> taskQueue = new ConcurrentLinkedQueue<>();
    /**
     * Whether to update the counters. It is false during recovery, because replayed cancels were counted when they
     * first committed.
     */
    private boolean counting;

    private volatile long resolvedThrough;
    private volatile boolean overloaded;

    public CancelResolver(
            IndexStorage store,
            Environment env,
            PendingCheck pendingCheck,
            CancelBacklog backlog,
            TimerCounters counters,
            DamageLog damage) {
        this.store = store;
        this.pendingCheck = pendingCheck;
        this.cancelled = pendingCheck.cancelled();
        this.backlog = backlog;
        this.counters = counters;
        this.damage = damage;
        ids = new HashIndex(store, env, "ids", (hash, position) -> store.log().has(position));
    }

    // Any thread may call the methods from here to work().

    /** Returns the arrival of the last cancellation that has been resolved. */
    long resolvedThrough() {
        return resolvedThrough;
    }

    /** Returns how many of a topic's timers have been cancelled or replaced since the shard was opened. */
    public long cancelledIn(int topic) {
        return cancelledByTopic.of(topic);
    }

    /** Returns whether the resolver's indexes cannot be written and have used up their share of the heap. */
    public boolean isOverloaded() {
        return overloaded;
    }

    /** Runs a task on the resolver's thread, after everything that was posted before it. */
    void post(IoTask task) {
        taskQueue.add(task);
        wake();
    }

    void resolveLater(List<Task> tasks) {
        for (int from = 0; from < tasks.size(); from += TASKS_PER_TURN) {
            List<Task> some = tasks.subList(from, Math.min(from + TASKS_PER_TURN, tasks.size()));
            post(() -> resolveAll(some));
        }
    }

    // Only the resolver's thread may call the methods from here on.

    @Override
    public long work() throws IOException {
        IoTask next = taskQueue.poll();
        if (next != null) {
            next.run();
        }
        boolean hasMore = !taskQueue.isEmpty() || maintainIndexes();
        noteOverload();
        if (hasMore) {
            return BUSY;
        }
        return ids.hasUnwrittenTables() || cancelled.hasUnwrittenTables() ? RunSet.RETRY_NS : IDLE;
    }

    private boolean maintainIndexes() {
        boolean mergingIds = ids.maintain();
        return cancelled.maintain() || mergingIds;
    }

    private void noteOverload() {
        boolean wasOverloaded = overloaded;
        overloaded = ids.isOverloaded() || cancelled.isOverloaded();
        if (wasOverloaded && !overloaded) {
            store.wakeWriter();
        }
    }

    public void startCounting() {
        counting = true;
    }

    /** Runs every queued task on the caller's thread. The resolver's own thread must not be running. */
    public void catchUp() throws IOException {
        for (IoTask next; (next = taskQueue.poll()) != null; ) {
            next.run();
        }
        noteOverload();
    }

    private void resolveAll(List<Task> tasks) throws IOException {
        long bytes = 0;
        for (Task task : tasks) {
            resolve(task.cancellation(), task.progress());
            bytes += task.cancellation().heapBytes();
        }
        resolvedThrough = tasks.get(tasks.size() - 1).cancellation().arrival();
        boolean writerWaits = backlog.isOverfull();
        backlog.resolved(bytes);
        if (writerWaits) {
            store.wakeWriter();
        }
    }

    private void resolve(Cancellation cancellation, ReleaseProgress progress) throws IOException {
        ByteBuffer id = cancellation.id();
        Found found = id == null
                ? find(requireNonNull(cancellation.cancel()).handle(), progress, cancellation.arrival())
                : find(cancellation.topic(), id, progress, cancellation.arrival());
        if (found != null) {
            cancelled.add(found.timer().position(), cancellation);
            cancelledByTopic.add(cancellation.topic(), 1);
        }
        if (counting) {
            counters.note(cancellation, found != null);
        }
        if (cancellation.timer() != null) {
            ids.add(cancellation.key(), cancellation.position());
        }
    }

    /**
     * Returns the pending timer with an id, or null. Only the last timer that had the id can be pending, since it
     * replaced the others.
     */
    public @Nullable Found find(int topic, ByteBuffer id, ReleaseProgress progress, long arrivedThrough)
            throws IOException {
        var last = new ArrayList<Found>(0);
        ids.visitBackwards(Cancellation.keyOf(topic, id), position -> {
            try (var lease = new MappingLease()) {
                TimerEntry entry = TimerEntry.readAlone(store.log(), position, lease);
                if (entry != null && entry.topic() == topic && id.equals(entry.id())) {
                    last.add(new Found(entry.timer(position), /* damaged= */ false));
                }
            } catch (DamagedFileException e) {
                // The id of a damaged entry cannot be compared, but 47 bits of its hash agree. Treat it as a match,
                // because a cancel must not miss its timer.
                last.add(guess(position, OptionalInt.of(topic), arrivedThrough, e));
            }
            return last.isEmpty();
        });
        return !last.isEmpty() && pendingCheck.isPending(last.get(0).timer(), progress) ? last.get(0) : null;
    }

    /**
     * Returns the timer with a handle if it is pending and arrived no later than {@code arrivedThrough}, and otherwise
     * null.
     */
    public @Nullable Found find(TimerHandle handle, ReleaseProgress progress, long arrivedThrough) throws IOException {
        long position = TimerHandles.positionOf(store.queues(), handle);
        Found found;
        try (var lease = new MappingLease()) {
            TimerEntry entry = position < 0 ? null : TimerEntry.readAlone(store.log(), position, lease);
            found = entry == null ? null : new Found(entry.timer(position), /* damaged= */ false);
        } catch (DamagedFileException e) {
            found = guess(position, OptionalInt.empty(), arrivedThrough, e);
        }
        return found != null
                        && found.timer().arrival() <= arrivedThrough
                        && pendingCheck.isPending(found.timer(), progress)
                ? found
                : null;
    }

    /**
     * Guesses the timer of a damaged entry. Most damage lies in a record's content, so the entry's own due time and
     * arrival are used where they are plausible. Otherwise the timer is taken to be pending. A wrong guess can only
     * make the count of pending records wrong by one.
     */
    private Found guess(long position, OptionalInt knownTopic, long arrivedThrough, DamagedFileException cause) {
        damage.found(cause);
        Timer claimed = TimerEntry.readUnchecked(store.log(), position);
        if (claimed != null
                && claimed.arrival() > 0
                && claimed.arrival() <= arrivedThrough
                && claimed.topic() == knownTopic.orElse(claimed.topic())
                && pendingCheck.topicExists(claimed.topic())) {
            return new Found(claimed, /* damaged= */ true);
        }
        int topic = knownTopic.orElse(ScheduleTopic.NUMBER);
        return new Found(new Timer(Long.MAX_VALUE, arrivedThrough, position, 0, topic), /* damaged= */ true);
    }

    public Map<Integer, Long> cancelledByTopic() {
        return cancelledByTopic.copy(pendingCheck::topicExists);
    }

    /** Makes the indexes drop their references to entries that cleaning has removed. */
    void sweepSoon() {
        ids.sweepSoon();
        cancelled.sweepSoon();
    }

    Capture capture() {
        return new Capture(cancelledByTopic(), ids.capture(), cancelled.capture());
    }

    void load(Decoder idsManifest, Decoder cancelledManifest) throws IOException {
        ids.load(idsManifest);
        cancelled.load(cancelledManifest);
    }

    void clear() throws IOException {
        ids.clear();
        cancelled.clear();
    }

    @Override
    public void close() {
        ids.close();
        cancelled.close();
    }
}
