package io.tarry.scheduler.index;

import io.tarry.store.codec.Decoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Disk;
import io.tarry.store.env.Environment;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.NoRoomException;
import io.tarry.store.sorted.RunFile;
import io.tarry.store.sorted.RunSet;
import io.tarry.store.sorted.SweepSchedule;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A priority queue of timers that keeps nearly all of them on disk. New timers gather in a bounded heap, which spills
 * to a sorted run when it is full. Eight runs of one size merge into one of the next size. A hundred million timers
 * therefore make a few dozen runs, and each timer is rewritten four times at most. Owned by the release thread.
 */
public final class DueIndex implements AutoCloseable {
    public static final int HEAP_TIMERS = 32 * 1024;

    private static final Logger LOG = LoggerFactory.getLogger(DueIndex.class);
    private static final int HEAP_BYTES_PER_TIMER = 52 + Timer.BYTES;
    private static final int FAN_IN = 8;
    private static final int IDLE_MERGE_TIMERS = 4096;
    private static final int SWEEP_TIER = -1;
    private static final int SWEEP_SAMPLES = 32;

    private final Disk disk;
    private final Path folder;
    private final int heapTimers;
    private final long maxHeapTimers;

    private final PriorityQueue<Timer> heap = new PriorityQueue<>();
    private final PriorityQueue<TimerRunReader> runs = new PriorityQueue<>(TimerRunReader.BY_HEAD);
    /** The merges in progress, at most one for each tier of run sizes. A sweep is kept under {@link #SWEEP_TIER}. */
    private final Map<Integer, TimerRunMerge> mergeByTier = new TreeMap<>();

    private final RunSet<TimerRunReader> runSet;

    /** The size at which the heap next spills. It is above {@link #heapTimers} while runs cannot be written. */
    private int spillAtTimers;

    public DueIndex(Environment env, Path folder, int heapTimers) {
        this.disk = env.disk();
        this.runSet = new RunSet<>(env, folder, runs, TimerRunReader.format(disk));
        this.maxHeapTimers = 2L * heapTimers + env.heap().unwrittenIndexBytes() / HEAP_BYTES_PER_TIMER;
        this.folder = folder;
        this.heapTimers = heapTimers;
        this.spillAtTimers = heapTimers;
    }

    public void add(Timer timer) throws IOException {
        heap.add(timer);
        if (heap.size() >= spillAtTimers) {
            trySpill();
        }
    }

    private void trySpill() throws IOException {
        spillAtTimers = heapTimers + (heap.isEmpty() || tryWriting(this::spill) ? 0 : heap.size());
    }

    /**
     * Returns whether the last spill failed. The owner must then call {@link #mergeSome} again after
     * {@link RunSet#RETRY_NS}.
     */
    public boolean hasUnwrittenTimers() {
        return spillAtTimers > heapTimers;
    }

    /**
     * Returns whether the timers that could not be spilled fill this index's share of the heap. No more should be added
     * then.
     */
    public boolean isOverloaded() {
        return hasUnwrittenTimers() && heap.size() > maxHeapTimers;
    }

    /**
     * Returns a scan of the timers that sort after a point. It is complete up to {@code untilMs}, and may go on beyond
     * that.
     */
    public DueScan scan(Timer after, long untilMs) throws IOException {
        return scan(after, untilMs, List.of());
    }

    /** Like {@link #scan(Timer, long)}, but also includes some timers that have been taken out of the index. */
    public DueScan scan(Timer after, long untilMs, List<Timer> taken) throws IOException {
        var scan = new DueScan(Stream.concat(heap.stream(), taken.stream())
                .filter(timer -> timer.dueMs() <= untilMs && timer.compareTo(after) > 0)
                .toList());
        try {
            for (TimerRunReader run : runs) {
                if (run.head().dueMs() <= untilMs) {
                    scan.add(open(run.run(), run.headIndex(), after.successor()));
                }
            }
            return scan;
        } catch (IOException e) {
            scan.close();
            throw e;
        }
    }

    private TimerRunReader open(TimerRun run, long fromIndex, Timer point) throws IOException {
        var reader = new TimerRunReader(disk, run, fromIndex);
        try {
            reader.skipTo(point);
            return reader;
        } catch (IOException e) {
            reader.close();
            throw e;
        }
    }

    /** Looks at about this many timers, spread evenly, and returns those that the filter keeps. */
    public List<Timer> sample(int count, TimerFilter filter) throws IOException {
        long total = heap.size()
                + runs.stream()
                        .mapToLong(run -> run.run().count() - run.headIndex())
                        .sum();
        long stride = total / count + 1;
        var kept = new ArrayList<Timer>();
        Timer[] inMemory = Timer.sorted(heap);
        long next = 0;
        for (; next < inMemory.length; next += stride) {
            keepIf(filter, inMemory[(int) next], kept);
        }
        next -= inMemory.length;
        for (TimerRunReader run : runs) {
            for (next += run.headIndex(); next < run.run().count(); next += stride) {
                keepIf(filter, run.at(next), kept);
            }
            next -= run.run().count();
        }
        return kept;
    }

    private static void keepIf(TimerFilter filter, Timer timer, List<Timer> kept) throws IOException {
        if (filter.keeps(timer)) {
            kept.add(timer);
        }
    }

    /**
     * Starts to rewrite a run in which at least half of the timers are taken or dead, if there is such a run and the
     * disk has room. Returns whether it has started.
     */
    public boolean startSweep(TimerFilter isLive, long freeBytes) throws IOException {
        for (TimerRunReader run : mergeByTier.isEmpty() ? runs : List.<TimerRunReader>of()) {
            int live = 0;
            for (int sample = 0; sample < SWEEP_SAMPLES; sample++) {
                long index = sample * run.run().count() / SWEEP_SAMPLES;
                live += index >= run.headIndex() && isLive.keeps(run.at(index)) ? 1 : 0;
            }
            if (live <= SWEEP_SAMPLES / 2 && run.run().bytes() / 2 < freeBytes) {
                return tryWriting(() -> mergeByTier.put(
                        SWEEP_TIER,
                        new TimerRunMerge(disk, List.of(run), isLive, new TimerRunWriter(disk, runSet.newFile()))));
            }
        }
        return false;
    }

    /** Begins to sweep a run if a sweep is due and no merge is under way. Returns whether it has begun one. */
    public boolean sweepIfDue(SweepSchedule sweeps, TimerFilter isLive, long freeBytes) throws IOException {
        if (!sweeps.isDue()) {
            return false;
        }
        sweeps.beginSearch();
        boolean started = startSweep(isLive, freeBytes);
        if (!started) {
            sweeps.finish(runSet);
        }
        return started;
    }

    /**
     * Puts back timers whose release failed. This never spills, or each retry on a full disk would try to write them
     * out again.
     */
    public void putBack(List<Timer> taken) {
        heap.addAll(taken);
    }

    /** Returns the timer that is due first, or null if there is none. */
    public @Nullable Timer peek() {
        return isFirstInRun() ? runs.element().head() : heap.peek();
    }

    public void removeFirst() throws IOException {
        if (!isFirstInRun()) {
            heap.remove();
            return;
        }
        TimerRunReader run = runs.remove();
        if (run.advance()) {
            runs.add(run);
        } else if (!isMerging(run)) {
            retire(run);
        }
    }

    private boolean isFirstInRun() {
        return !runs.isEmpty() && (heap.isEmpty() || runs.element().head().compareTo(heap.element()) < 0);
    }

    /** Does a little merging, and returns whether there is more to do. */
    public boolean mergeSome() throws IOException {
        if (hasUnwrittenTimers() && runSet.isRetryDue()) {
            trySpill();
        }
        return !mergeByTier.isEmpty() && tryWriting(() -> advanceMerges(IDLE_MERGE_TIMERS)) && !mergeByTier.isEmpty();
    }

    /**
     * Runs a write, and returns whether it succeeded. A full disk or a folder that cannot be written only postpones a
     * spill or a merge, so that release can go on.
     */
    private boolean tryWriting(IoTask write) throws IOException {
        try {
            write.run();
            return true;
        } catch (NoRoomException e) {
            runSet.writeFailed(e);
            return false;
        }
    }

    private void spill() throws IOException {
        Timer[] sorted = Timer.sorted(heap);
        RunFile file = runSet.newFile();
        try (var writer = new TimerRunWriter(disk, file)) {
            for (Timer timer : sorted) {
                writer.add(timer);
            }
            runs.add(new TimerRunReader(disk, writer.finish(), 0));
        } catch (NoRoomException e) {
            if (disk.exists(file.path())) {
                disk.delete(file.path());
            }
            throw e;
        }
        heap.clear();
        // Each tier has to merge as many timers as the spills bring in. Merging twice as many means that runs cannot
        // pile up under any load.
        advanceMerges(2 * heapTimers);
    }

    private void advanceMerges(int timers) throws IOException {
        for (Iterator<TimerRunMerge> merges = mergeByTier.values().iterator(); merges.hasNext(); ) {
            TimerRunMerge merge = merges.next();
            TimerRun merged = merge.advance(timers);
            if (merged != null) {
                merges.remove();
                merge.close();
                replace(merge, merged);
            }
        }
        startMerges();
    }

    private void replace(TimerRunMerge merge, TimerRun merged) throws IOException {
        Timer first = merge.firstNotTaken().orElse(null);
        TimerRunReader output = first == null || merged.count() == 0 ? null : open(merged, 0, first);
        if (output == null) {
            runSet.retire(merged.file());
        } else if (output.hasHead()) {
            runs.add(output);
        } else {
            retire(output);
        }
        for (TimerRunReader input : merge.inputs()) {
            runs.remove(input);
            retire(input);
        }
    }

    private void startMerges() throws IOException {
        Map<Integer, List<TimerRunReader>> byTier = runs.stream()
                .filter(run -> !isMerging(run))
                .collect(Collectors.groupingBy(this::tierOf, TreeMap::new, Collectors.toList()));
        for (var tier : byTier.entrySet()) {
            if (tier.getValue().size() >= FAN_IN && !mergeByTier.containsKey(tier.getKey())) {
                mergeByTier.put(
                        tier.getKey(),
                        new TimerRunMerge(
                                disk, tier.getValue(), TimerFilter.ALL, new TimerRunWriter(disk, runSet.newFile())));
            }
        }
    }

    private int tierOf(TimerRunReader reader) {
        int tier = 0;
        for (long heaps = reader.run().count() / heapTimers; heaps >= FAN_IN; heaps /= FAN_IN) {
            tier++;
        }
        return tier;
    }

    private boolean isMerging(TimerRunReader run) {
        return mergeByTier.values().stream().anyMatch(merge -> merge.inputs().contains(run));
    }

    private void retire(TimerRunReader reader) throws IOException {
        reader.close();
        runSet.retire(reader.run().file());
    }

    /**
     * Captures the index for a checkpoint.
     *
     * @param inFlight timers that were taken out, but whose release has not committed
     */
    public LogIndex.Capture capture(List<Timer> inFlight) {
        return runSet.capture(manifest -> {
            heap.forEach(timer -> timer.write(manifest));
            inFlight.forEach(timer -> timer.write(manifest));
        });
    }

    /** Restores the index from a checkpoint's manifest, and deletes the files that the manifest does not name. */
    public void load(Decoder manifest) throws IOException {
        runSet.load(manifest);
        while (manifest.hasMore()) {
            heap.add(Timer.read(manifest));
        }
    }

    /** Drops every timer and every file. */
    public void clear() throws IOException {
        close();
        runSet.deleteUnusedFiles();
    }

    @Override
    public void close() {
        var open = new ArrayList<Closeable>(runs);
        for (TimerRunMerge merge : mergeByTier.values()) {
            open.add(merge);
            open.addAll(merge.inputs());
        }
        runs.clear();
        mergeByTier.clear();
        heap.clear();
        try {
            Utils.closeAll(open.toArray(Closeable[]::new));
        } catch (IOException e) {
            LOG.warn("Could not close a file in {}: {}", folder, e.getMessage());
        }
    }
}
