package io.tarry.scheduler.pending;

import static java.util.Objects.requireNonNullElseGet;

import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.CursorEntry;
import io.tarry.scheduler.entry.ProgressByTopic;
import io.tarry.scheduler.entry.ReleaseProgress;
import io.tarry.scheduler.index.DueIndex;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Environment;
import io.tarry.store.env.IoTask;
import io.tarry.store.sorted.IndexStorage;
import io.tarry.store.sorted.SweepSchedule;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * The timers in order of due time, as of the last entry that the release thread has seen. It is a cache of the log. It
 * passes cancels and replacements on to the {@link CancelResolver}, and remembers them until that has resolved them.
 * Owned by the release thread, except where a method says otherwise.
 */
public final class PendingTimers implements AutoCloseable {
    /**
     * The name of this index in a checkpoint. A build that stores the index in another way uses another name, so each build finds no manifest after
     * the other has run, and rebuilds the index.
     */
    public static final String INDEX_NAME = "pending-timers";

    private static final String DUE_FOLDER = "due";

    /**
     * The in-memory part of the due index shrinks with the segment size, so that a tiny store in a test spills and
     * merges as a large one does.
     */
    private static final int SEGMENT_BYTES_PER_HEAP_TIMER = 2048;

    private static final int MAX_SKIPPED = 4096;

    private final IndexStorage store;
    private final PendingCheck pendingCheck;
    private final CancelResolver resolver;
    private final DueIndex due;
    private final SweepSchedule sweeps;

    /**
     * Counts the timers that have arrived and have not been released. That includes cancelled ones, which the resolver
     * counts separately.
     */
    private final TopicCounts unreleasedByTopic = new TopicCounts();

    private final Deque<Cancellation> unresolved = new ArrayDeque<>();
    private List<CancelResolver.Task> unsentTasks = new ArrayList<>();
    private final ProgressByTopic progress = new ProgressByTopic();
    private long arrivedThrough;

    /** Every entry up to this arrival has been seen by this class and, if it is a cancellation, resolved. */
    private volatile long settledThrough;

    /** {@link #pendingIn} includes every timer up to this arrival. */
    private volatile long countedThrough;

    public PendingTimers(IndexStorage store, Environment env, PendingCheck pendingCheck, CancelResolver resolver) {
        this.store = store;
        this.pendingCheck = pendingCheck;
        this.resolver = resolver;
        this.sweeps = new SweepSchedule(store);
        int heapTimers = Math.min(DueIndex.HEAP_TIMERS, store.log().files().fileBytes() / SEGMENT_BYTES_PER_HEAP_TIMER);
        due = new DueIndex(env, store.indexFolder(DUE_FOLDER), heapTimers);
    }

    public DueIndex due() {
        return due;
    }

    /** Returns the place in the log that this class has reached, for a search among the given topics on the resolver's thread. */
    public TimerFinder.AsOf asOf(Collection<Integer> topics) {
        Map<Integer, ReleaseProgress> now =
                topics.stream().distinct().collect(Collectors.toMap(topic -> topic, progress::of));
        return new TimerFinder.AsOf(
                arrivedThrough, topic -> requireNonNullElseGet(now.get(topic), () -> progress.of(topic)));
    }

    /** Returns the arrival of the last timer or cancel that this class has seen. */
    public long arrivedThrough() {
        return arrivedThrough;
    }

    /** Returns the arrival up to which all cancellations are resolved. Any thread may call this. */
    public long settledThrough() {
        return settledThrough;
    }

    // The next five methods receive the committed entries, in the order of the log.

    public void arrived(Timer timer) throws IOException {
        // A rebuild starts from the snapshot's progress, and so skips timers that were released long ago.
        if (!progress.isDone(timer)) {
            due.add(timer);
            unreleasedByTopic.add(timer.topic(), 1, timer.bytes());
        }
        arrivedThrough = timer.arrival();
    }

    public void arrived(Cancellation cancellation) throws IOException {
        unresolved.add(cancellation);
        unsentTasks.add(new CancelResolver.Task(cancellation, progress.of(cancellation.topic())));
        if (cancellation.timer() != null) {
            arrived(cancellation.timer().timer());
        }
        arrivedThrough = cancellation.arrival();
    }

    public void released(CursorEntry entry) throws IOException {
        CursorEntry cursors = progress.newPartOf(entry);
        if (cursors.topics().isEmpty()) {
            return;
        }
        progress.advance(cursors);
        for (CursorEntry.Released each : cursors.topics()) {
            PendingSize before = unreleasedByTopic.of(each.topic());
            long bytes = each.bytes() == CursorEntry.UNKNOWN_BYTES
                    ? before.bytes() / Math.max(before.timers(), 1) * each.timers()
                    : each.bytes();
            unreleasedByTopic.add(each.topic(), -each.timers(), -bytes);
            // A leader has already taken these timers out of the index. A follower does that here.
            for (Timer first; (first = due.peek(each.topic())) != null && progress.isDone(first); ) {
                due.removeFirst(each.topic());
            }
        }
    }

    public void outcomesRecorded(long arrival) {
        onResolver(() -> resolver.outcomes().recordedThrough(arrival));
    }

    /** Notes the arrival of the last event of a {@link EntryKind#HISTORY} entry. */
    public void historyArrived(long arrival) {
        arrivedThrough = Math.max(arrivedThrough, arrival);
    }

    /**
     * Passes new cancellations to the resolver, and forgets those that it has resolved. Do not call this between
     * {@link #isPending} and {@link #unresolved} for one timer. A cancellation that was resolved in between would be
     * missed by both.
     */
    public void exchangeWithResolver() {
        if (!unsentTasks.isEmpty()) {
            resolver.resolveLater(unsentTasks);
            unsentTasks = new ArrayList<>();
        }
        long resolvedThrough = resolver.resolvedThrough();
        while (!unresolved.isEmpty() && unresolved.getFirst().arrival() <= resolvedThrough) {
            unresolved.removeFirst();
        }
        countedThrough = arrivedThrough;
        settledThrough =
                unresolved.isEmpty() ? arrivedThrough : unresolved.getFirst().arrival() - 1;
    }

    /**
     * Runs a task on the resolver's thread, after the resolver has dealt with every cancellation that this class has
     * seen.
     */
    public void onResolver(IoTask task) {
        exchangeWithResolver();
        resolver.post(task);
    }

    /**
     * Returns whether a timer is pending. A timer that passes may still have been cancelled by one of the
     * {@link #unresolved} entries.
     */
    public boolean isPending(Timer timer) throws IOException {
        return pendingCheck.isPending(timer, progress.of(timer.topic()));
    }

    /**
     * Drops timers that are no longer pending from the front of a topic. It drops only so many that other work is not kept waiting, and returns
     * false if it has to be called again.
     */
    public boolean skipToPending(int topic) throws IOException {
        if (!pendingCheck.topicExists(topic)) {
            due.removeAll(topic);
        }
        for (int skipped = 0; skipped < MAX_SKIPPED; skipped++) {
            Timer first = due.peek(topic);
            if (first == null || isPending(first)) {
                return true;
            }
            due.removeFirst(topic);
        }
        return false;
    }

    /** Like {@link #skipToPending(int)}, until the first timer of all topics that are not suspended is pending. */
    public boolean skipToPending() throws IOException {
        for (int topics = 0; topics < MAX_SKIPPED; topics++) {
            Timer first = due.peek();
            if (first == null || isPending(first)) {
                return true;
            }
            if (!skipToPending(first.topic())) {
                break;
            }
        }
        return false;
    }

    /** Returns the cancels and replacements that {@link #isPending} may not reflect yet. */
    public Collection<Cancellation> unresolved() {
        return unresolved;
    }

    /** Returns what a topic has pending. The last few frames may not be counted yet. Any thread may call this. */
    public PendingSize pendingIn(int topic) {
        return unreleasedByTopic.of(topic).minus(resolver.cancelledIn(topic));
    }

    /** Returns the arrival up to which {@link #pendingIn} is known to include the timers. Any thread may call this. */
    long countedThrough() {
        return countedThrough;
    }

    public Map<Integer, PendingSize> unreleasedByTopic() {
        return unreleasedByTopic.copy(pendingCheck::topicExists);
    }

    /** Returns what is pending in each topic that has anything. Both arguments must reflect the log up to the same entry. */
    public static Map<Integer, PendingSize> pendingByTopic(
            Map<Integer, PendingSize> unreleased, Map<Integer, PendingSize> cancelled) {
        var pending = new HashMap<>(unreleased);
        pending.replaceAll((topic, size) -> size.minus(cancelled.getOrDefault(topic, PendingSize.NONE)));
        pending.values().removeIf(PendingSize.NONE::equals);
        return pending;
    }

    /** Makes the indexes drop their references to entries that cleaning has removed. */
    public void sweepSoon() {
        onResolver(resolver::sweepSoon);
        sweeps.request();
    }

    /** Does a little merging or sweeping, and returns whether there is more to do. */
    public boolean maintain() throws IOException {
        return due.mergeSome()
                || due.sweepIfDue(
                        sweeps,
                        timer -> store.log().has(timer.position()),
                        store.space().freeBytes());
    }

    /**
     * Captures the timers for a checkpoint. The manifest holds the last arrival, the progress of release, what each topic has pending, and the
     * manifests of the due index and of the resolver's parts.
     */
    public void capture(List<Timer> inFlight, CompletableFuture<LogIndex.Capture> result) {
        var head = new Encoder().putLong(arrivedThrough);
        progress.forgetDeleted(pendingCheck::topicExists);
        progress.write(head);
        Map<Integer, PendingSize> unreleased = unreleasedByTopic();
        var parts = new ArrayList<>(List.of(due.capture(inFlight)));
        onResolver(() -> {
            CancelResolver.Capture resolved = resolver.capture();
            Map<Integer, PendingSize> sizes = pendingByTopic(unreleased, resolved.cancelledByTopic());
            head.putInt(sizes.size());
            sizes.forEach(
                    (topic, size) -> head.putInt(topic).putLong(size.timers()).putLong(size.bytes()));
            parts.addAll(resolved.parts());
            result.complete(new JoinedCapture(head.toBuffer(), parts));
        });
    }

    private record JoinedCapture(ByteBuffer head, List<LogIndex.Capture> parts) implements LogIndex.Capture {
        @Override
        public ByteBuffer sync() throws IOException {
            var manifest = new Encoder().putRaw(head, 0, head.limit());
            for (LogIndex.Capture part : parts) {
                manifest.putBytes(part.sync());
            }
            return manifest.toBuffer();
        }

        @Override
        public void published() throws IOException {
            for (LogIndex.Capture part : parts) {
                part.published();
            }
        }
    }

    public void load(Decoder manifest) throws IOException {
        arrivedThrough = manifest.getLong();
        settledThrough = arrivedThrough;
        progress.read(manifest);
        for (int left = manifest.getInt(); left > 0; left--) {
            unreleasedByTopic.add(manifest.getInt(), manifest.getLong(), manifest.getLong());
        }
        due.load(new Decoder(manifest.getBytes()));
        resolver.load(manifest);
    }

    /**
     * Empties the indexes for a rebuild. Cleaning removes old cursors from the log, so the rebuild has to start from
     * the progress that the snapshot holds.
     */
    public void clear(ProgressByTopic ofSnapshot) throws IOException {
        arrivedThrough = 0;
        settledThrough = 0;
        progress.copyFrom(ofSnapshot);
        unreleasedByTopic.clear();
        due.clear();
        resolver.clear();
    }

    @Override
    public void close() {
        due.close();
        resolver.close();
    }
}
