package io.tarry.scheduler.index;

import static java.util.Objects.requireNonNull;

import io.tarry.store.codec.Decoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Environment;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.NoRoomException;
import io.tarry.store.sorted.RunSet;
import io.tarry.store.sorted.SweepSchedule;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A priority queue of timers for each topic, which keeps nearly all of them on disk. New timers of all topics gather on a bounded heap, which
 * spills to a sorted run when it is full. A run keeps each topic's timers together, so reading or skipping one topic costs nothing for the
 * timers of the others. Owned by the release thread.
 */
public final class DueIndex implements AutoCloseable {
    public static final int HEAP_TIMERS = 32 * 1024;

    private static final int HEAP_BYTES_PER_TIMER = 52 + Timer.BYTES;
    private static final int IDLE_MERGE_TIMERS = 4096;

    private final int heapTimers;
    private final long maxHeapTimers;
    private final TopicQueues queues = new TopicQueues();
    private final TimerRuns runs;

    /** The size at which the heap next spills. It is above {@link #heapTimers} while runs cannot be written. */
    private int spillAtTimers;

    public DueIndex(Environment env, Path folder, int heapTimers) {
        this.runs = new TimerRuns(env, folder, heapTimers, queues);
        this.maxHeapTimers = 2L * heapTimers + env.heap().unwrittenIndexBytes() / HEAP_BYTES_PER_TIMER;
        this.heapTimers = heapTimers;
        this.spillAtTimers = heapTimers;
    }

    public void add(Timer timer) throws IOException {
        queues.add(timer);
        if (queues.heapTimers() >= spillAtTimers) {
            trySpill();
        }
    }

    /** Puts back timers whose release failed. This never spills, or each retry on a full disk would try to write them out again. */
    public void putBack(List<Timer> taken) throws IOException {
        for (Timer timer : taken) {
            queues.add(timer);
        }
    }

    /** Returns the timer that is due first, among the topics that are not suspended. */
    public @Nullable Timer peek() {
        return headOf(queues.first());
    }

    /** Returns the timer of a topic that is due first. */
    public @Nullable Timer peek(int topic) {
        return headOf(queues.of(topic));
    }

    private static @Nullable Timer headOf(@Nullable TopicQueue queue) {
        return queue == null ? null : queue.head;
    }

    /** Removes the first timer of a topic, which must have one. */
    public void removeFirst(int topic) throws IOException {
        TimerRun run = queues.removeHead(requireNonNull(queues.of(topic)));
        if (run != null) {
            runs.retireIfEmpty(run);
        }
    }

    /** Removes all timers of a topic, without reading them. */
    public void removeAll(int topic) throws IOException {
        TopicQueue queue = queues.of(topic);
        if (queue != null) {
            List<TimerRun> touched = queue.slices.stream().map(RunSlice::run).toList();
            queues.drop(queue);
            touched.forEach(runs::retireIfEmpty);
        }
    }

    /** Hides a topic from {@link #peek()}, until it is resumed or has no timers. */
    public void suspend(int topic) {
        queues.setSuspended(topic, true);
    }

    public void resume(int topic) {
        queues.setSuspended(topic, false);
    }

    public boolean isSuspended(int topic) {
        TopicQueue queue = queues.of(topic);
        return queue != null && queue.suspended;
    }

    /** Returns a scan of one topic's timers that sort after a point and are due no later than a time. */
    public DueScan scan(int topic, Timer after, long untilMs) throws IOException {
        var scan = new DueScan(after, untilMs);
        TopicQueue queue = queues.of(topic);
        if (queue != null) {
            queue.addTo(scan);
        }
        return scan;
    }

    /** Like {@link #scan(int, Timer, long)}, for all topics that pass a test, whether or not they are suspended. */
    public DueScan scan(IntPredicate topics, Timer after, long untilMs) throws IOException {
        var scan = new DueScan(after, untilMs);
        for (TopicQueue queue : queues.all()) {
            if (queue.head.dueMs() <= untilMs && topics.test(queue.topic)) {
                queue.addTo(scan);
            }
        }
        return scan;
    }

    /** Returns at most about this many timers, spread evenly over those of one topic or of all that are due from one time and before another. */
    public TimerSample sample(OptionalInt topic, long fromMs, long untilMs, int count) throws IOException {
        Collection<TopicQueue> chosen = topic.isEmpty()
                ? queues.all()
                : Stream.ofNullable(queues.of(topic.getAsInt())).toList();
        long inRange = 0;
        for (TopicQueue queue : chosen) {
            inRange += queue.countBetween(fromMs, untilMs);
        }
        long stride = inRange / count + 1;
        var sample = new ArrayList<Timer>();
        long skipped = 0;
        for (TopicQueue queue : chosen) {
            skipped = queue.sample(fromMs, untilMs, skipped, stride, sample);
        }
        return new TimerSample(sample, stride);
    }

    /** Returns whether the last spill failed. The owner must then call {@link #mergeSome} again after {@link RunSet#RETRY_NS}. */
    public boolean hasUnwrittenTimers() {
        return spillAtTimers > heapTimers;
    }

    /** Returns whether the timers that could not be spilled fill this index's share of the heap. No more should be added then. */
    public boolean isOverloaded() {
        return hasUnwrittenTimers() && queues.heapTimers() > maxHeapTimers;
    }

    /** Does a little merging, and returns whether there is more to do. */
    public boolean mergeSome() throws IOException {
        if (hasUnwrittenTimers() && runs.files().isRetryDue()) {
            trySpill();
        }
        return runs.isMerging() && tryWriting(() -> runs.advanceMerges(IDLE_MERGE_TIMERS)) && runs.isMerging();
    }

    /** Starts to rewrite a run in which at least half of the timers are taken or dead, if there is one. Returns whether it has started. */
    public boolean startSweep(TimerFilter isLive, long freeBytes) throws IOException {
        TimerRun sparse = runs.findSparse(isLive, freeBytes);
        return sparse != null && tryWriting(() -> runs.startSweep(sparse, isLive));
    }

    /** Begins to sweep a run if a sweep is due and no merge is under way. Returns whether it has begun one. */
    public boolean sweepIfDue(SweepSchedule sweeps, TimerFilter isLive, long freeBytes) throws IOException {
        if (!sweeps.isDue()) {
            return false;
        }
        sweeps.beginSearch();
        boolean started = startSweep(isLive, freeBytes);
        if (!started) {
            sweeps.finish(runs.files());
        }
        return started;
    }

    private void trySpill() throws IOException {
        spillAtTimers = heapTimers + (queues.heapTimers() == 0 || tryWriting(runs::spill) ? 0 : queues.heapTimers());
    }

    /** Runs a write, and returns whether it succeeded. A full disk or a folder that cannot be written only postpones a spill or a merge, so that release can go on. */
    private boolean tryWriting(IoTask write) throws IOException {
        try {
            write.run();
            return true;
        } catch (NoRoomException e) {
            runs.files().writeFailed(e);
            return false;
        }
    }

    /**
     * Captures the index for a checkpoint.
     *
     * @param inFlight timers that were taken out, but whose release has not committed
     */
    public LogIndex.Capture capture(List<Timer> inFlight) {
        return runs.files().capture(manifest -> {
            queues.all().forEach(queue -> queue.heap.forEach(timer -> timer.write(manifest)));
            inFlight.forEach(timer -> timer.write(manifest));
        });
    }

    /** Restores the index from a checkpoint's manifest, and deletes the files that the manifest does not name. */
    public void load(Decoder manifest) throws IOException {
        runs.load(manifest);
        while (manifest.hasMore()) {
            queues.add(Timer.read(manifest));
        }
    }

    /** Drops every timer and every file. */
    public void clear() throws IOException {
        close();
        runs.files().deleteUnusedFiles();
    }

    @Override
    public void close() {
        queues.clear();
        runs.close();
    }
}
