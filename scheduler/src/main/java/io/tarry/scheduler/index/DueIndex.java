package io.tarry.scheduler.index;

import io.tarry.store.Chore;
import io.tarry.store.LogIndex;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A priority queue of timers that costs disk, not heap. New timers gather in a bounded heap, which spills to a sorted run
 * when it is full. Eight runs of one size merge into one of the next, so a hundred million timers make a few dozen runs,
 * and each timer is rewritten four times at most. Owned by the scheduler's thread.
 */
public final class DueIndex implements AutoCloseable {
    public static final int HEAP_TIMERS = 32 * 1024;

    private static final Logger LOG = LoggerFactory.getLogger(DueIndex.class);
    private static final int FAN_IN = 8;
    private static final int IDLE_MERGE_TIMERS = 4096;

    private final Disk disk;
    private final Path folder;
    private final int heapTimers;
    private final PriorityQueue<Timer> heap = new PriorityQueue<>();
    private final PriorityQueue<RunReader> runs = new PriorityQueue<>(RunReader.BY_HEAD);
    private final Map<Integer, Merge> mergeByTier = new TreeMap<>();

    /** Runs that are no longer needed, except by the last checkpoint. */
    private final List<RunFile> retired = new ArrayList<>();

    /** Above {@link #heapTimers} while the disk has no room for a run. No new timers are accepted then. */
    private int spillAtTimers;

    private long nextRunId;
    private long arrivedThroughFrame;

    public DueIndex(Disk disk, Path folder, int heapTimers) {
        this.disk = disk;
        this.folder = folder;
        this.heapTimers = heapTimers;
        this.spillAtTimers = heapTimers;
    }

    /** The last frame whose timers were added. */
    public long arrivedThroughFrame() {
        return arrivedThroughFrame;
    }

    public void addAll(List<Timer> timers) throws IOException {
        for (Timer timer : timers) {
            arrivedThroughFrame = Math.max(arrivedThroughFrame, timer.frameIndex());
            heap.add(timer);
            if (heap.size() >= spillAtTimers) {
                spillAtTimers = heapTimers + (tryWriting(this::spill) ? 0 : heap.size());
            }
        }
    }

    /** Returns timers whose release failed. It spills nothing, or each retry on a full disk would write them out again. */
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
        RunReader run = runs.remove();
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
        return !mergeByTier.isEmpty() && tryWriting(() -> advanceMerges(IDLE_MERGE_TIMERS)) && !mergeByTier.isEmpty();
    }

    /** A full disk only postpones a spill or a merge, so that release can go on. */
    private boolean tryWriting(Chore write) throws IOException {
        try {
            write.run();
            return true;
        } catch (RunWriter.NoRoomException e) {
            LOG.debug("Could not write a run in {}.", folder, e);
            return false;
        }
    }

    private void spill() throws IOException {
        Timer[] sorted = heap.toArray(Timer[]::new);
        Arrays.sort(sorted);
        long id = nextRunId++;
        try (var writer = new RunWriter(disk, folder, id)) {
            for (Timer timer : sorted) {
                writer.add(timer);
            }
            runs.add(new RunReader(disk, writer.finish(), 0));
        } catch (RunWriter.NoRoomException e) {
            disk.delete(RunFile.pathOf(folder, id));
            throw e;
        }
        heap.clear();
        // Each tier must pass on what the spills bring in. At twice that pace, runs cannot pile up under any load.
        advanceMerges(2 * heapTimers);
    }

    private void advanceMerges(int timers) throws IOException {
        for (Iterator<Merge> merges = mergeByTier.values().iterator(); merges.hasNext(); ) {
            Merge merge = merges.next();
            RunFile merged = merge.advance(timers);
            if (merged != null) {
                merges.remove();
                merge.close();
                replace(merge, merged);
            }
        }
        startMerges();
    }

    private void replace(Merge merge, RunFile merged) throws IOException {
        if (merge.takenSinceStart() < merged.count()) {
            runs.add(new RunReader(disk, merged, merge.takenSinceStart()));
        } else {
            retired.add(merged);
        }
        for (RunReader input : merge.inputs()) {
            runs.remove(input);
            retire(input);
        }
    }

    private void startMerges() throws IOException {
        Map<Integer, List<RunReader>> byTier =
                runs.stream().collect(Collectors.groupingBy(this::tierOf, TreeMap::new, Collectors.toList()));
        for (var tier : byTier.entrySet()) {
            if (tier.getValue().size() >= FAN_IN && !mergeByTier.containsKey(tier.getKey())) {
                mergeByTier.put(
                        tier.getKey(), new Merge(disk, tier.getValue(), new RunWriter(disk, folder, nextRunId++)));
            }
        }
    }

    private int tierOf(RunReader reader) {
        int tier = 0;
        for (long heaps = reader.run().count() / heapTimers; heaps >= FAN_IN; heaps /= FAN_IN) {
            tier++;
        }
        return tier;
    }

    private boolean isMerging(RunReader run) {
        Merge merge = mergeByTier.get(tierOf(run));
        return merge != null && merge.inputs().contains(run);
    }

    private void retire(RunReader reader) throws IOException {
        reader.close();
        retired.add(reader.run());
    }

    /**
     * Fixes the index for a checkpoint. The manifest holds two counters, each run with its head, and the timers that are in
     * no run.
     *
     * @param inFlight timers that were taken, but whose release has not committed
     */
    public LogIndex.Image capture(List<Timer> inFlight) {
        var manifest =
                new Encoder().putLong(nextRunId).putLong(arrivedThroughFrame).putInt(runs.size());
        for (RunReader reader : runs) {
            manifest.putLong(reader.run().id()).putLong(reader.run().count()).putLong(reader.headIndex());
        }
        heap.forEach(timer -> timer.write(manifest));
        inFlight.forEach(timer -> timer.write(manifest));
        var image = new DueImage(
                disk,
                folder,
                manifest.toBuffer(),
                runs.stream().map(RunReader::run).toList(),
                List.copyOf(retired));
        retired.clear();
        return image;
    }

    /** Returns to a manifest, and deletes the files that it does not name. */
    public void load(Decoder manifest) throws IOException {
        nextRunId = manifest.getLong();
        arrivedThroughFrame = manifest.getLong();
        for (int left = manifest.getInt(); left > 0; left--) {
            runs.add(new RunReader(
                    disk, new RunFile(folder, manifest.getLong(), manifest.getLong()), manifest.getLong()));
        }
        while (manifest.hasMore()) {
            heap.add(Timer.read(manifest));
        }
        deleteUnusedFiles();
    }

    /** Drops every timer and every file. */
    public void clear() throws IOException {
        close();
        arrivedThroughFrame = 0;
        deleteUnusedFiles();
    }

    private void deleteUnusedFiles() throws IOException {
        disk.createFolder(folder);
        Set<Path> used = runs.stream().map(reader -> reader.run().path()).collect(Collectors.toSet());
        for (Path file : disk.list(folder)) {
            if (!used.contains(file)) {
                disk.delete(file);
            }
        }
    }

    @Override
    public void close() {
        var open = new ArrayList<Closeable>(runs);
        for (Merge merge : mergeByTier.values()) {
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

    private record DueImage(Disk disk, Path folder, ByteBuffer manifest, List<RunFile> runs, List<RunFile> retired)
            implements LogIndex.Image {
        @Override
        public ByteBuffer sync() throws IOException {
            for (RunFile run : runs) {
                run.sync(disk);
            }
            if (!runs.isEmpty()) {
                disk.syncFolder(folder);
            }
            return manifest;
        }

        @Override
        public void published() throws IOException {
            for (RunFile run : retired) {
                disk.delete(run.path());
            }
        }
    }
}
