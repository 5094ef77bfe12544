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
 * A priority queue of timers that costs disk, not heap. New timers gather in a bounded heap, which spills to a sorted
 * run when it is full. Eight runs of one size merge into one of the next, so a hundred million timers make a few dozen
 * runs, and each timer is rewritten four times at most. Owned by the scheduler's thread.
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
    /** A sweep has a place of its own beside the tiers. */
    private final Map<Integer, TimerRunMerge> mergeByTier = new TreeMap<>();

    private final RunSet<TimerRunReader> runSet;

    /** Above {@link #heapTimers} while runs cannot be written. */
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
     * Whether a run could not be written. The owner must then call {@link #mergeSome} again after
     * {@link RunSet#RETRY_NS}.
     */
    public boolean hasUnwrittenTimers() {
        return spillAtTimers > heapTimers;
    }

    /** Whether what could not be written fills this index's share of the heap, so that nothing more should be added. */
    public boolean isOverloaded() {
        return hasUnwrittenTimers() && heap.size() > maxHeapTimers;
    }

    /** Reads the timers that sort after a point, at least up to a time. */
    public DueScan scan(Timer after, long untilMs) throws IOException {
        return scan(after, untilMs, List.of());
    }

    /** The same, with some that have been taken put back in. */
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

    /** Begins to copy a run of which half is taken or dead, if there is one and room for it. Returns whether it did. */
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
     * Returns timers whose release failed. It spills nothing, or each retry on a full disk would write them out again.
     */
    public void putBack(List<Timer> taken) {
        heap.addAll(taken);
    }

    /** The timer that is due first. */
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
     * A full disk, or a folder that cannot be written, only postpones a spill or a merge, so that release can go on.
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
        // Each tier must pass on what the spills bring in. At twice that pace, runs cannot pile up under any load.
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
     * Fixes the index for a checkpoint.
     *
     * @param inFlight timers that were taken, but whose release has not committed
     */
    public LogIndex.Capture capture(List<Timer> inFlight) {
        return runSet.capture(manifest -> {
            heap.forEach(timer -> timer.write(manifest));
            inFlight.forEach(timer -> timer.write(manifest));
        });
    }

    /** Returns to a manifest, and deletes the files that it does not name. */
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
