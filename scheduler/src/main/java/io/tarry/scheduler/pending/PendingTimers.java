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

    /** Less heap for small segments, so that a tiny store spills and merges as a large one does. */
    private static final int SEGMENT_BYTES_PER_HEAP_TIMER = 2048;

    /**
     * Ends a manifest whose {@link CancelledTimerIndex} have chains. Without them, replaced timers cannot be cleaned.
     */
    private static final int MANIFEST_VERSION = 2;

    private final IndexStorage store;
    private final PendingCheck pendingCheck;
    private final CancelResolver resolver;
    private final DueIndex due;
    private final SweepSchedule sweeps;

    /**
     * The timers that have arrived and have not been released. The resolver counts those of them that were withdrawn.
     */
    private final TopicCounts unreleasedByTopic = new TopicCounts();

    private final Deque<Cancellation> unresolved = new ArrayDeque<>();
    private List<CancelResolver.Task> unsentTasks = new ArrayList<>();
    private ReleaseProgress progress = ReleaseProgress.NONE;
    private long arrivedThrough;

    /** Every entry up to this arrival has been seen here and resolved. */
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

    /** The last arrival that it has seen. */
    public long arrivedThrough() {
        return arrivedThrough;
    }

    /** Any thread may call this. */
    public long settledThrough() {
        return settledThrough;
    }

    // The entries, in the order of the log.

    public void arrived(Timer timer) throws IOException {
        if (!progress.isDone(timer)) { // A rebuild meets timers that the snapshot knows are done.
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
     * Gives the resolver the withdrawals that it has yet to get, and forgets those that it has resolved. This must not
     * be called between {@link #isPending} and {@link #unresolved} for one timer, or a withdrawal could slip between
     * the two.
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

    /** Runs a chore on the resolver's thread, once that has resolved all that has been seen here. */
    public void onResolver(IoTask task) {
        exchangeWithResolver();
        resolver.post(task);
    }

    // Questions.

    /** A timer that passes this may still have been withdrawn by one of the {@link #unresolved}. */
    public boolean isPending(Timer timer) throws IOException {
        return pendingCheck.isPending(timer, progress);
    }

    /** The cancels and replacements that {@link #isPending} may not know of yet. */
    public Collection<Cancellation> unresolved() {
        return unresolved;
    }

    /** Any thread may call this. It leaves out the last few frames. */
    public long pendingIn(int topic) {
        return unreleasedByTopic.of(topic) - resolver.cancelledIn(topic);
    }

    public Map<Integer, Long> unreleasedByTopic() {
        return unreleasedByTopic.copy(pendingCheck::topicExists);
    }

    /** How many timers each topic has pending, for those that have any. Both counts must be as of the same entry. */
    public static Map<Integer, Long> pendingByTopic(Map<Integer, Long> unreleased, Map<Integer, Long> cancelled) {
        var pending = new HashMap<>(unreleased);
        pending.replaceAll((topic, count) -> count - cancelled.getOrDefault(topic, 0L));
        pending.values().removeIf(count -> count <= 0);
        return pending;
    }

    // Upkeep.

    /** Has the indexes drop what points at entries that have been cleaned away. */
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

    /** The manifest has the last arrival, the progress, the counts, those of the three indexes, and a version. */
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

    /** Starts a rebuild. Cleaning drops cursors, so it starts from the snapshot's progress. */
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
