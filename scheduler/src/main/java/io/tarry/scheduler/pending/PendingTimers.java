package io.tarry.scheduler.pending;

import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.ReleaseCursor;
import io.tarry.scheduler.entry.ReleaseProgress;
import io.tarry.scheduler.index.DueIndex;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Environment;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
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

/**
 * The timers in order of due time, as of the last entry that the release thread has seen. It is a cache of the log. It
 * passes cancels and replacements on to the {@link CancelResolver}, and remembers them until that has resolved them.
 * Owned by the release thread, except where a method says otherwise.
 */
public final class PendingTimers implements AutoCloseable {
    public static final String INDEX_NAME = "due";

    /**
     * The in-memory part of the due index shrinks with the segment size, so that a tiny store in a test spills and
     * merges as a large one does.
     */
    private static final int SEGMENT_BYTES_PER_HEAP_TIMER = 2048;

    /**
     * The version at the end of a manifest. In version 1, the {@link CancelledTimerIndex} has no chains, without which
     * replaced timers cannot be cleaned. Such an index is rebuilt.
     */
    private static final int MANIFEST_VERSION = 2;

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
    private ReleaseProgress progress = ReleaseProgress.NONE;
    private long arrivedThrough;

    /** Every entry up to this arrival has been seen by this class and, if it is a cancellation, resolved. */
    private volatile long settledThrough;

    public PendingTimers(IndexStorage store, Environment env, PendingCheck pendingCheck, CancelResolver resolver) {
        this.store = store;
        this.pendingCheck = pendingCheck;
        this.resolver = resolver;
        this.sweeps = new SweepSchedule(store);
        int heapTimers = Math.min(DueIndex.HEAP_TIMERS, store.log().files().fileBytes() / SEGMENT_BYTES_PER_HEAP_TIMER);
        due = new DueIndex(env, store.indexFolder(INDEX_NAME), heapTimers);
    }

    public DueIndex due() {
        return due;
    }

    public ReleaseProgress progress() {
        return progress;
    }

    /** Returns the arrival of the last timer or cancel that this class has seen. */
    public long arrivedThrough() {
        return arrivedThrough;
    }

    /** Returns the arrival up to which all cancellations are resolved. Any thread may call this. */
    public long settledThrough() {
        return settledThrough;
    }

    // The next three methods receive the committed entries, in the order of the log.

    public void arrived(Timer timer) throws IOException {
        // A rebuild starts from the snapshot's progress, and so skips timers that were released long ago.
        if (!progress.isDone(timer)) {
            due.add(timer);
            unreleasedByTopic.add(timer.topic(), 1);
        }
        arrivedThrough = timer.arrival();
    }

    public void arrived(Cancellation cancellation) throws IOException {
        unresolved.add(cancellation);
        unsentTasks.add(new CancelResolver.Task(cancellation, progress));
        if (cancellation.timer() != null) {
            arrived(cancellation.timer());
        }
        arrivedThrough = cancellation.arrival();
    }

    public void released(Decoder cursorEntry) {
        ReleaseCursor cursor = ReleaseCursor.read(cursorEntry);
        if (!progress.includes(cursor)) {
            progress = progress.with(cursor);
            while (cursorEntry.hasMore()) {
                unreleasedByTopic.add(cursorEntry.getInt(), -cursorEntry.getInt());
            }
        }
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
        return pendingCheck.isPending(timer, progress);
    }

    /** Returns the cancels and replacements that {@link #isPending} may not reflect yet. */
    public Collection<Cancellation> unresolved() {
        return unresolved;
    }

    /**
     * Returns how many timers a topic has pending. The last few frames may not be counted yet. Any thread may call
     * this.
     */
    public long pendingIn(int topic) {
        return unreleasedByTopic.of(topic) - resolver.cancelledIn(topic);
    }

    public Map<Integer, Long> unreleasedByTopic() {
        return unreleasedByTopic.copy(pendingCheck::topicExists);
    }

    /**
     * Returns how many timers are pending in each topic that has any. Both arguments must reflect the log up to the
     * same entry.
     */
    public static Map<Integer, Long> pendingByTopic(Map<Integer, Long> unreleased, Map<Integer, Long> cancelled) {
        var pending = new HashMap<>(unreleased);
        pending.replaceAll((topic, count) -> count - cancelled.getOrDefault(topic, 0L));
        pending.values().removeIf(count -> count <= 0);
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
     * Captures the timers for a checkpoint. The manifest holds the last arrival, the progress of release, the count for
     * each topic, the manifests of the three indexes, and a version.
     */
    public void capture(List<Timer> inFlight, CompletableFuture<LogIndex.Capture> result) {
        var head = new Encoder().putLong(arrivedThrough);
        progress.write(head);
        Map<Integer, Long> unreleased = unreleasedByTopic();
        LogIndex.Capture dueIndexCapture = due.capture(inFlight);
        onResolver(() -> {
            CancelResolver.Capture resolved = resolver.capture();
            Map<Integer, Long> counts = pendingByTopic(unreleased, resolved.cancelledByTopic());
            head.putInt(counts.size());
            counts.forEach((topic, count) -> head.putInt(topic).putLong(count));
            result.complete(
                    new JoinedCapture(head.toBuffer(), List.of(dueIndexCapture, resolved.ids(), resolved.cancelled())));
        });
    }

    private record JoinedCapture(ByteBuffer head, List<LogIndex.Capture> parts) implements LogIndex.Capture {
        @Override
        public ByteBuffer sync() throws IOException {
            var manifest = new Encoder().putRaw(head, 0, head.limit());
            for (LogIndex.Capture part : parts) {
                manifest.putBytes(part.sync());
            }
            return manifest.putInt(MANIFEST_VERSION).toBuffer();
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
        progress = ReleaseProgress.read(manifest);
        for (int left = manifest.getInt(); left > 0; left--) {
            unreleasedByTopic.add(manifest.getInt(), manifest.getLong());
        }
        due.load(new Decoder(manifest.getBytes()));
        resolver.load(new Decoder(manifest.getBytes()), new Decoder(manifest.getBytes()));
        int version = manifest.hasMore() ? manifest.getInt() : 1;
        if (version != MANIFEST_VERSION && !pendingCheck.cancelled().isEmpty()) {
            throw new DamagedFileException(store.indexFolder(INDEX_NAME), "was written by another version of Tarry");
        }
    }

    /**
     * Empties the indexes for a rebuild. Cleaning removes old cursors from the log, so the rebuild has to start from
     * the progress that the snapshot holds.
     */
    public void clear(ReleaseProgress ofSnapshot) throws IOException {
        arrivedThrough = 0;
        settledThrough = 0;
        progress = ofSnapshot;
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
