package io.tarry.scheduler.index;

import static java.util.Objects.requireNonNull;

import io.tarry.store.codec.Decoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.Environment;
import io.tarry.store.file.NoRoomException;
import io.tarry.store.sorted.RunFile;
import io.tarry.store.sorted.RunSet;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The runs of the {@link DueIndex}: it writes, merges and retires them. Eight runs of one size merge into one of the next size. A hundred
 * million timers therefore make a few dozen runs, and each timer is written four times at most.
 */
final class TimerRuns {
    private static final Logger LOG = LoggerFactory.getLogger(TimerRuns.class);
    private static final int FAN_IN = 8;
    private static final int MAX_MERGE_INPUTS = 2 * FAN_IN;
    private static final int SWEEP_TIER = -1;
    private static final int SWEEP_SAMPLES = 32;

    private final Disk disk;
    private final Path folder;
    private final int heapTimers;
    private final TopicQueues queues;
    private final List<TimerRun> runs = new ArrayList<>();

    /** The merges in progress, at most one for each tier of run sizes. A sweep is kept under {@link #SWEEP_TIER}. */
    private final Map<Integer, TimerRunMerge> mergeByTier = new TreeMap<>();

    private final RunSet<TimerRun> runSet;

    TimerRuns(Environment env, Path folder, int heapTimers, TopicQueues queues) {
        this.disk = env.disk();
        this.folder = folder;
        this.heapTimers = heapTimers;
        this.queues = queues;
        this.runSet = new RunSet<>(env, folder, runs, TimerRun.format(disk));
    }

    RunSet<TimerRun> files() {
        return runSet;
    }

    boolean isMerging() {
        return !mergeByTier.isEmpty();
    }

    /** Writes the timers that are on the heap to a new run. There must be some. */
    void spill() throws IOException {
        List<TopicQueue> inOrder = queues.all().stream()
                .filter(queue -> !queue.heap.isEmpty())
                .sorted(Comparator.comparingInt(queue -> queue.topic))
                .toList();
        RunFile file = runSet.newFile();
        try (var writer = new TimerRunWriter(disk, file)) {
            for (TopicQueue queue : inOrder) {
                for (Timer timer : Timer.sorted(queue.heap)) {
                    writer.add(timer);
                }
            }
            TimerRun run = requireNonNull(writer.finish());
            runs.add(run);
            queues.spilledTo(run);
        } catch (NoRoomException e) {
            if (disk.exists(file.path())) {
                disk.delete(file.path());
            }
            throw e;
        }
        // Each tier has to merge as many timers as the spills bring in. Merging twice as many means that runs cannot
        // pile up under any load.
        advanceMerges(2 * heapTimers);
    }

    void advanceMerges(int timers) throws IOException {
        for (Iterator<TimerRunMerge> merges = mergeByTier.values().iterator(); merges.hasNext(); ) {
            TimerRunMerge merge = merges.next();
            if (merge.advance(timers)) {
                TimerRun merged = merge.output().finish();
                merges.remove();
                merge.close();
                replace(merge, merged);
            }
        }
        startMerges();
    }

    private void replace(TimerRunMerge merge, @Nullable TimerRun merged) throws IOException {
        if (merged == null) {
            runSet.retire(merge.output().target());
        } else {
            runs.add(merged);
            merge.skipTaken(merged);
            queues.attach(merged);
            retireIfEmpty(merged);
        }
        for (TimerRun input : merge.inputs()) {
            queues.detach(input);
            retire(input);
        }
    }

    private void startMerges() throws IOException {
        Map<Integer, List<TimerRun>> byTier = runs.stream()
                .filter(run -> !isInput(run) && run.count() <= TimerRun.MAX_TIMERS / MAX_MERGE_INPUTS)
                .collect(Collectors.groupingBy(this::tierOf, TreeMap::new, Collectors.toList()));
        for (var tier : byTier.entrySet()) {
            if (tier.getValue().size() >= FAN_IN && !mergeByTier.containsKey(tier.getKey())) {
                startMerge(
                        tier.getKey(),
                        tier.getValue().stream().limit(MAX_MERGE_INPUTS).toList(),
                        TimerFilter.ALL);
            }
        }
    }

    private void startMerge(int tier, List<TimerRun> inputs, TimerFilter filter) throws IOException {
        mergeByTier.put(tier, new TimerRunMerge(inputs, filter, new TimerRunWriter(disk, runSet.newFile())));
    }

    private int tierOf(TimerRun run) {
        int tier = 0;
        for (long heaps = run.count() / heapTimers; heaps >= FAN_IN; heaps /= FAN_IN) {
            tier++;
        }
        return tier;
    }

    /** Returns a run in which at least half of the timers are taken or dead, if no merge is under way and the disk has room to rewrite it. */
    @Nullable
    TimerRun findSparse(TimerFilter isLive, long freeBytes) throws IOException {
        for (TimerRun run : isMerging() ? List.<TimerRun>of() : runs) {
            if (liveSamples(run, isLive) <= SWEEP_SAMPLES / 2 && run.bytes() / 2 < freeBytes) {
                return run;
            }
        }
        return null;
    }

    private static int liveSamples(TimerRun run, TimerFilter isLive) throws IOException {
        int live = 0;
        int sample = 0;
        for (RunSlice slice : run.slices()) {
            for (int index; (index = (int) ((long) sample * run.count() / SWEEP_SAMPLES)) < slice.end(); sample++) {
                live += index >= slice.headIndex() && isLive.keeps(slice.at(index)) ? 1 : 0;
            }
        }
        return live;
    }

    void startSweep(TimerRun run, TimerFilter isLive) throws IOException {
        startMerge(SWEEP_TIER, List.of(run), isLive);
    }

    void retireIfEmpty(TimerRun run) {
        if (run.remaining() == 0 && !isInput(run)) {
            retire(run);
        }
    }

    private boolean isInput(TimerRun run) {
        return mergeByTier.values().stream().anyMatch(merge -> merge.inputs().contains(run));
    }

    private void retire(TimerRun run) {
        runs.remove(run);
        run.unmap();
        runSet.retire(run.file());
    }

    void load(Decoder manifest) throws IOException {
        runSet.load(manifest);
        for (TimerRun run : List.copyOf(runs)) {
            queues.attach(run);
            retireIfEmpty(run);
        }
    }

    void close() {
        runs.forEach(TimerRun::unmap);
        runs.clear();
        try {
            Utils.closeAll(mergeByTier.values().toArray(Closeable[]::new));
        } catch (IOException e) {
            LOG.warn("Could not close a file in {}: {}", folder, e.getMessage());
        }
        mergeByTier.clear();
    }
}
