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
 * Works out which timer each cancel or replacement withdraws, from the order of the log alone. That may read the disk,
 * so it has a thread of its own, which neither the writer nor a release ever waits for.
 *
 * <p>It hears of entries only through the release thread. So its indexes are never ahead of the due index, and a
 * checkpoint finds both at the same entry.
 */
public final class CancelResolver extends Agent implements AutoCloseable {
    /** A withdrawal, and which timers had been released at its place in the log. */
    record Task(Cancellation cancellation, ReleaseProgress progress) {}

    /** A pending timer. If its entry is damaged, only the position can be relied on. */
    public record Found(Timer timer, boolean damaged) {}

    /** The resolver's part of a checkpoint. */
    record Capture(Map<Integer, Long> cancelledByTopic, LogIndex.Capture ids, LogIndex.Capture cancelled) {}

    /** After this many lookups, the writes that wait for room in the {@link CancelBacklog} get some. */
    private static final int TASKS_PER_TURN = 1024;

    private final IndexStorage store;
    private final PendingCheck pendingCheck;
    private final CancelledTimerIndex cancelled;
    private final CancelBacklog backlog;
    private final TimerCounters counters;
    private final DamageLog damage;

    /** From the hash of a topic and an id to the positions of the timers that had it. */
    private final HashIndex ids;

    private final TopicCounts cancelledByTopic = new TopicCounts();
    private final Queue<IoTask> taskQueue = new ConcurrentLinkedQueue<>();
    /** False during recovery, whose cancels were counted when they first committed. */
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

    // Any thread may call these.

    /** The arrival of the last withdrawal that has been resolved. */
    long resolvedThrough() {
        return resolvedThrough;
    }

    /** How many of a topic's timers have been withdrawn since the start. */
    public long cancelledIn(int topic) {
        return cancelledByTopic.of(topic);
    }

    /** Whether its indexes cannot be written, and have no heap left for more. */
    public boolean isOverloaded() {
        return overloaded;
    }

    /** Runs a chore on this thread, after all that it has been given so far. */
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

    // The rest belongs to this thread.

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

    /** Does all that is in the inbox. The thread must not be running. */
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

    /** The pending timer with an id, if there is one. Only the last that had the id can be. */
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
                // The id cannot be compared, but 47 bits of its hash agree. A cancel must not miss it.
                last.add(guess(position, OptionalInt.of(topic), arrivedThrough, e));
            }
            return last.isEmpty();
        });
        return !last.isEmpty() && pendingCheck.isPending(last.get(0).timer(), progress) ? last.get(0) : null;
    }

    /** The timer with a handle, if it is pending and among those up to an arrival. */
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
     * Most damage lies in a record's content, so the entry's own due time and arrival are used where they are
     * plausible. Otherwise the timer counts as pending. A wrong guess can only put the count of pending records out by
     * one.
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

    /** Has the indexes drop what points at entries that have been cleaned away. */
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
