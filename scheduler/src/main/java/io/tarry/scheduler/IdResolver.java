package io.tarry.scheduler;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.entry.Progress;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.Chore;
import io.tarry.store.IndexStorage;
import io.tarry.store.LogIndex;
import io.tarry.store.codec.Decoder;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Environment;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.Lease;
import io.tarry.store.hash.HashIndex;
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
 * Works out which timer each cancel or replacement withdraws, from the order of the log alone. That may read the disk, so
 * it has a thread of its own, which neither the writer nor a release ever waits for.
 *
 * <p>It hears of entries only through the release thread. So its indexes are never ahead of the due index, and a
 * checkpoint finds both at the same entry.
 */
final class IdResolver extends Agent implements AutoCloseable {
    /** A withdrawal, and which timers had been released at its place in the log. */
    record Task(Withdrawal withdrawal, Progress progress) {}

    /** A pending timer. If its entry is damaged, only the position can be relied on. */
    record Found(Timer timer, boolean damaged) {}

    /** The resolver's part of a checkpoint. */
    record Capture(Map<Integer, Long> withdrawnByTopic, LogIndex.Image ids, LogIndex.Image withdrawn) {}

    /** After this many lookups, the writes that wait for room in the {@link IdBacklog} get some. */
    private static final int TASKS_PER_TURN = 1024;

    private final IndexStorage store;
    private final PendingTest pendingTest;
    private final WithdrawnTimers withdrawn;
    private final IdBacklog backlog;
    private final TimerCounters counters;
    private final DamageLog damage;

    /** From the hash of a topic and an id to the positions of the timers that had it. */
    private final HashIndex ids;

    private final TopicCounts withdrawnByTopic = new TopicCounts();
    private final Queue<Chore> inbox = new ConcurrentLinkedQueue<>();
    /** False during recovery, whose cancels were counted when they first committed. */
    private boolean counting;

    private volatile long resolvedThrough;
    private volatile boolean overloaded;

    IdResolver(
            IndexStorage store,
            Environment env,
            PendingTest pendingTest,
            IdBacklog backlog,
            TimerCounters counters,
            DamageLog damage) {
        this.store = store;
        this.pendingTest = pendingTest;
        this.withdrawn = pendingTest.withdrawn();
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
    long withdrawnIn(int topic) {
        return withdrawnByTopic.of(topic);
    }

    /** Whether its indexes cannot be written, and have no heap left for more. */
    boolean isOverloaded() {
        return overloaded;
    }

    /** Runs a chore on this thread, after all that it has been given so far. */
    void post(Chore chore) {
        inbox.add(chore);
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
        Chore next = inbox.poll();
        if (next != null) {
            next.run();
        }
        boolean hasMore = !inbox.isEmpty() || tidyIndexes();
        noteOverload();
        if (hasMore) {
            return BUSY;
        }
        return ids.hasUnwrittenTables() || withdrawn.hasUnwrittenTables() ? RunSet.RETRY_NS : IDLE;
    }

    private boolean tidyIndexes() {
        boolean mergingIds = ids.workSome();
        return withdrawn.workSome() || mergingIds;
    }

    private void noteOverload() {
        boolean wasOverloaded = overloaded;
        overloaded = ids.isOverloaded() || withdrawn.isOverloaded();
        if (wasOverloaded && !overloaded) {
            store.wakeWriter();
        }
    }

    void startCounting() {
        counting = true;
    }

    /** Does all that is in the inbox. The thread must not be running. */
    void catchUp() throws IOException {
        for (Chore next; (next = inbox.poll()) != null; ) {
            next.run();
        }
        noteOverload();
    }

    private void resolveAll(List<Task> tasks) throws IOException {
        long bytes = 0;
        for (Task task : tasks) {
            resolve(task.withdrawal(), task.progress());
            bytes += task.withdrawal().heapBytes();
        }
        resolvedThrough = tasks.get(tasks.size() - 1).withdrawal().arrival();
        boolean writerWaits = backlog.isOverfull();
        backlog.resolved(bytes);
        if (writerWaits) {
            store.wakeWriter();
        }
    }

    private void resolve(Withdrawal withdrawal, Progress progress) throws IOException {
        ByteBuffer id = withdrawal.id();
        Found found = id == null
                ? find(requireNonNull(withdrawal.cancel()).handle(), progress, withdrawal.arrival())
                : find(withdrawal.topic(), id, progress, withdrawal.arrival());
        if (found != null) {
            withdrawn.add(found.timer().position(), withdrawal);
            withdrawnByTopic.add(withdrawal.topic(), 1);
        }
        if (counting) {
            counters.note(withdrawal, found != null);
        }
        if (withdrawal.timer() != null) {
            ids.add(withdrawal.key(), withdrawal.position());
        }
    }

    /** The pending timer with an id, if there is one. Only the last that had the id can be. */
    @Nullable
    Found find(int topic, ByteBuffer id, Progress progress, long arrivedThrough) throws IOException {
        var last = new ArrayList<Found>(0);
        ids.visitBackwards(Withdrawal.keyOf(topic, id), position -> {
            try (var lease = new Lease()) {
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
        return !last.isEmpty() && pendingTest.isPending(last.get(0).timer(), progress) ? last.get(0) : null;
    }

    /** The timer with a handle, if it is pending and among those up to an arrival. */
    @Nullable
    Found find(TimerHandle handle, Progress progress, long arrivedThrough) throws IOException {
        long position = TimerHandles.positionOf(store.queues(), handle);
        Found found;
        try (var lease = new Lease()) {
            TimerEntry entry = position < 0 ? null : TimerEntry.readAlone(store.log(), position, lease);
            found = entry == null ? null : new Found(entry.timer(position), /* damaged= */ false);
        } catch (DamagedFileException e) {
            found = guess(position, OptionalInt.empty(), arrivedThrough, e);
        }
        return found != null
                        && found.timer().arrival() <= arrivedThrough
                        && pendingTest.isPending(found.timer(), progress)
                ? found
                : null;
    }

    /**
     * Most damage lies in a record's content, so the entry's own due time and arrival are used where they are plausible.
     * Otherwise the timer counts as pending. A wrong guess can only put the count of pending records out by one.
     */
    private Found guess(long position, OptionalInt knownTopic, long arrivedThrough, DamagedFileException cause) {
        damage.found(cause);
        Timer claimed = TimerEntry.readUnchecked(store.log(), position);
        if (claimed != null
                && claimed.arrival() > 0
                && claimed.arrival() <= arrivedThrough
                && claimed.topic() == knownTopic.orElse(claimed.topic())
                && pendingTest.topicExists(claimed.topic())) {
            return new Found(claimed, /* damaged= */ true);
        }
        int topic = knownTopic.orElse(ScheduleTopic.NUMBER);
        return new Found(new Timer(Long.MAX_VALUE, arrivedThrough, position, 0, topic), /* damaged= */ true);
    }

    Map<Integer, Long> withdrawnByTopic() {
        return withdrawnByTopic.copy(pendingTest::topicExists);
    }

    /** Has the indexes drop what points at entries that have been cleaned away. */
    void sweepSoon() {
        ids.sweepSoon();
        withdrawn.sweepSoon();
    }

    Capture capture() {
        return new Capture(withdrawnByTopic(), ids.capture(), withdrawn.capture());
    }

    void load(Decoder idsManifest, Decoder withdrawnManifest) throws IOException {
        ids.load(idsManifest);
        withdrawn.load(withdrawnManifest);
    }

    void clear() throws IOException {
        ids.clear();
        withdrawn.clear();
    }

    @Override
    public void close() {
        ids.close();
        withdrawn.close();
    }
}
