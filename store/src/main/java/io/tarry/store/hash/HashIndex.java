package io.tarry.store.hash;

import static java.util.Objects.requireNonNull;

import io.tarry.store.codec.Decoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Disk;
import io.tarry.store.env.Environment;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.DiskSpace;
import io.tarry.store.sorted.IndexStorage;
import io.tarry.store.sorted.RunSet;
import io.tarry.store.sorted.SweepSchedule;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An on-disk multimap from hashes to values that are added in rising order, such as log positions. It is a small LSM
 * tree: new pairs go into a memtable, a full memtable is written as a sorted run, and runs of similar size are merged.
 *
 * <p>A lookup searches each run once, so a hash with a million values does not slow down lookups of other hashes. Only
 * 48 bits of a hash are stored, so the caller must check what each value points at. To avoid reading what a value points at, the caller
 * can store a payload of a few 64-bit words with each pair. One thread owns the index.
 */
public final class HashIndex implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HashIndex.class);
    private static final int SEGMENT_BYTES_PER_TABLE_PAIR = 2048;
    private static final int FAN_IN = 8;
    private static final int IDLE_MERGE_PAIRS = 16 * 1024;
    private static final int SWEEP_SAMPLES = 64;
    private static final long[] NO_PAYLOAD = {};

    /** Receives the values of a lookup. It returns false to end the lookup. */
    public interface Visitor {
        boolean visit(long value) throws IOException;
    }

    /** Tells whether a pair is still needed. It gets the 48-bit hash, so compare that with {@link #isSameHash}. */
    public interface Liveness {
        boolean isLive(long shortHash, long value) throws IOException;
    }

    private final Disk disk;
    private final Path folder;

    private final DiskSpace space;
    private final Liveness liveness;
    private final int payloadWords;
    private final int tablePairs;
    private final long maxTables;
    private final SweepSchedule sweeps;
    /** The sorted runs, oldest first. */
    private final List<HashRun> runs = new ArrayList<>();
    /** The memtables, oldest first. There is more than one only while runs cannot be written. */
    private final List<HashMemtable> tables = new ArrayList<>();

    private final List<HashMerge> merges = new ArrayList<>();
    /** Runs that no new merge may use, because they are being merged or are damaged. */
    private final Set<HashRun> busy = new HashSet<>();
    /**
     * Runs whose merge failed to write its output. The next sweep skips them once, so that it does not retry forever.
     */
    private final Set<HashRun> postponed = new HashSet<>();

    private final RunSet<HashRun> runSet;

    /** Creates the index. The answers of {@code liveness} may change only when the log is rewritten. */
    public HashIndex(IndexStorage store, Environment env, String name, Liveness liveness) {
        this(store, env, name, /* payloadWords= */ 0, liveness);
    }

    /** Creates an index in which each pair has a payload of this many words. */
    public HashIndex(IndexStorage store, Environment env, String name, int payloadWords, Liveness liveness) {
        this.payloadWords = payloadWords;
        this.sweeps = new SweepSchedule(store);
        this.liveness = liveness;
        this.disk = env.disk();
        this.folder = store.indexFolder(name);
        this.space = store.space();
        this.runSet = new RunSet<>(env, folder, runs, HashRun.format(disk, HashPair.bytes(payloadWords)));
        int pairs = Integer.highestOneBit(store.log().files().fileBytes() / SEGMENT_BYTES_PER_TABLE_PAIR);
        this.tablePairs = Math.min(Math.max(pairs, 2), HashMemtable.MAX_PAIRS);
        this.maxTables = 2 + env.heap().unwrittenIndexBytes() / HashMemtable.heapBytes(tablePairs, payloadWords);
    }

    public static boolean isSameHash(long shortHash, long hash) {
        return shortHash == HashPair.shorten(hash);
    }

    public boolean isEmpty() {
        return runs.isEmpty() && tables.isEmpty();
    }

    /**
     * Whether a full memtable could not be written. The owner must then call {@link #maintain} again after
     * {@link RunSet#RETRY_NS}.
     */
    public boolean hasUnwrittenTables() {
        return tables.size() > 1;
    }

    /** Whether the unwritten memtables fill this index's share of the heap, so that nothing more should be added. */
    public boolean isOverloaded() {
        return tables.size() > maxTables;
    }

    public void add(long hash, long value) {
        add(hash, value, NO_PAYLOAD);
    }

    public void add(long hash, long value, long[] payload) {
        if (!tables.isEmpty() && tables.get(tables.size() - 1).isFull()) {
            spill();
        }
        addToTable(HashPair.shorten(hash), value, payload);
    }

    private void addToTable(long shortHash, long value, long[] payload) {
        if (tables.isEmpty() || tables.get(tables.size() - 1).isFull()) {
            tables.add(new HashMemtable(tablePairs, payloadWords));
        }
        tables.get(tables.size() - 1).add(shortHash, value, payload);
    }

    /**
     * Visits the hash's values from {@code fromValue} on, in rising order. A value that was added twice may be visited
     * twice.
     */
    public void visit(long hash, long fromValue, Visitor visitor) throws IOException {
        long wanted = HashPair.shorten(hash);
        for (HashRun run : runs) {
            for (int pair = run.mayHave(wanted) ? run.seek(wanted, fromValue) : run.count();
                    pair < run.count() && run.hash(pair) == wanted;
                    pair++) {
                if (!visitor.visit(run.value(pair))) {
                    return;
                }
            }
        }
        for (HashMemtable table : tables) {
            var values = new ArrayDeque<Long>();
            table.visitBackwards(wanted, NO_PAYLOAD, value -> value >= fromValue && values.offerFirst(value));
            for (long value : values) {
                if (!visitor.visit(value)) {
                    return;
                }
            }
        }
    }

    /** Visits the hash's values, newest first. */
    public void visitBackwards(long hash, Visitor visitor) throws IOException {
        visitBackwards(hash, NO_PAYLOAD, visitor);
    }

    /** Like {@link #visitBackwards(long, Visitor)}, but copies each value's payload into the array before it visits the value. */
    public void visitBackwards(long hash, long[] payload, Visitor visitor) throws IOException {
        long wanted = HashPair.shorten(hash);
        for (int table = tables.size() - 1; table >= 0; table--) {
            if (!tables.get(table).visitBackwards(wanted, payload, visitor)) {
                return;
            }
        }
        for (int index = runs.size() - 1; index >= 0; index--) {
            HashRun run = runs.get(index);
            for (int pair = run.mayHave(wanted) ? run.seek(wanted, Long.MAX_VALUE) - 1 : -1;
                    pair >= 0 && run.hash(pair) == wanted;
                    pair--) {
                run.readPayload(pair, payload);
                if (!visitor.visit(run.value(pair))) {
                    return;
                }
            }
        }
    }

    private void spill() {
        try {
            while (!tables.isEmpty()) {
                try (var writer = new HashRunWriter(disk, runSet.newFile(), tablePairs, payloadWords)) {
                    tables.get(0).writeSorted(writer);
                    runs.add(requireNonNull(writer.finish()));
                    tables.remove(0);
                }
            }
            // Merge twice as many pairs as each spill writes, so that runs cannot pile up under any load.
            advanceMerges(2 * tablePairs);
            startMerge();
        } catch (IOException e) {
            runSet.writeFailed(e);
        }
    }

    /**
     * Makes {@link #maintain} drop the dead pairs, if cleaning has rewritten any part of the log since the last sweep.
     */
    public void sweepSoon() {
        sweeps.request();
    }

    /** Whether {@link #maintain} has anything to do. */
    public boolean hasWork() {
        return sweeps.isDue() || !merges.isEmpty() || hasUnwrittenTables();
    }

    /** Does a little merging or sweeping, and returns whether there is more to do. */
    public boolean maintain() {
        if (hasUnwrittenTables() && runSet.isRetryDue()) {
            spill();
        }
        advanceMerges(IDLE_MERGE_PAIRS);
        if (sweeps.isDue() && merges.isEmpty()) {
            sweeps.beginSearch();
            if (!startSweep()) {
                sweeps.finish(runSet);
            }
        }
        return sweeps.isDue() || !merges.isEmpty();
    }

    private void startMerge() throws IOException {
        for (int end = runs.size(); end >= FAN_IN; end--) {
            List<HashRun> group = runs.subList(end - FAN_IN, end);
            IntSummaryStatistics counts =
                    group.stream().mapToInt(HashRun::count).summaryStatistics();
            boolean alike = counts.getMax() * (FAN_IN / 2L) <= counts.getSum();
            if (alike && group.stream().noneMatch(busy::contains) && mergeAsManyAsFit(group)) {
                return;
            }
        }
    }

    /** Starts to merge the first runs of a group, as many as fit in one file. Returns false if not even two do. */
    private boolean mergeAsManyAsFit(List<HashRun> group) throws IOException {
        int count = 0;
        long pairs = 0;
        while (count < group.size() && fits(pairs + group.get(count).count())) {
            pairs += group.get(count++).count();
        }
        if (count >= 2) {
            startMerge(List.copyOf(group.subList(0, count)), (hash, value) -> true, (int) pairs);
        }
        return count >= 2;
    }

    private boolean fits(long pairs) {
        return pairs * HashPair.bytes(payloadWords) <= Math.min(space.maxFileBytes(), space.freeBytes());
    }

    private void startMerge(List<HashRun> inputs, Liveness filter, int expectedPairs) throws IOException {
        merges.add(
                new HashMerge(inputs, filter, new HashRunWriter(disk, runSet.newFile(), expectedPairs, payloadWords)));
        busy.addAll(inputs);
    }

    /** Starts to rewrite a run in which at least half of the pairs are dead. Returns false if there is no such run. */
    private boolean startSweep() {
        for (HashRun run : runs) {
            try {
                int livePairs = busy.contains(run) ? run.count() : estimateLivePairs(run);
                if (livePairs * 2L <= run.count() && (livePairs == 0 || fits(livePairs)) && !postponed.remove(run)) {
                    startMerge(List.of(run), liveness, livePairs);
                    return true;
                }
            } catch (IOException e) {
                abandonMerge(List.of(run), e);
            }
        }
        return false;
    }

    private int estimateLivePairs(HashRun run) throws IOException {
        int live = 0;
        for (long sample = 0; sample < SWEEP_SAMPLES; sample++) {
            int pair = (int) (sample * run.count() / SWEEP_SAMPLES);
            live += liveness.isLive(run.hash(pair), run.value(pair)) ? 1 : 0;
        }
        return (int) (((long) run.count() * live + SWEEP_SAMPLES - 1) / SWEEP_SAMPLES);
    }

    private void advanceMerges(int pairs) {
        for (HashMerge merge : List.copyOf(merges)) {
            try {
                if (merge.advance(pairs)) {
                    replace(merge.inputs(), merge.output().finish());
                    end(merge);
                }
            } catch (IOException e) {
                end(merge);
                abandonMerge(merge.inputs(), e);
            }
        }
    }

    /**
     * Reports a failed merge, and excludes its inputs from the next one. The index stays correct, and is only larger
     * and slower.
     */
    private void abandonMerge(List<HashRun> inputs, IOException failure) {
        if (failure instanceof DamagedFileException) {
            LOG.error("{}.", failure.getMessage());
            busy.addAll(inputs);
        } else {
            runSet.writeFailed(failure);
            postponed.addAll(inputs);
        }
    }

    private void replace(List<HashRun> inputs, @Nullable HashRun output) {
        if (output != null) {
            runs.add(runs.indexOf(inputs.get(0)), output);
        }
        for (HashRun input : inputs) {
            runs.remove(input);
            postponed.remove(input);
            input.unmap();
            runSet.retire(input.file());
        }
    }

    private void end(HashMerge merge) {
        merges.remove(merge);
        merge.inputs().forEach(busy::remove);
        Utils.closeQuietly(merge, "a merge in " + folder);
    }

    /** Captures the runs and the memtables for a checkpoint. */
    public LogIndex.Capture capture() {
        return runSet.capture(manifest -> tables.forEach(table -> table.save(manifest)));
    }

    /** Restores the index from a checkpoint's manifest, and deletes the files that the manifest does not list. */
    public void load(Decoder manifest) throws IOException {
        runSet.load(manifest);
        var payload = new long[payloadWords];
        while (manifest.hasMore()) {
            long shortHash = manifest.getLong();
            long value = manifest.getLong();
            Arrays.setAll(payload, word -> manifest.getLong());
            addToTable(shortHash, value, payload);
        }
    }

    /** Drops every pair and every file. */
    public void clear() throws IOException {
        close();
        runSet.deleteUnusedFiles();
    }

    @Override
    public void close() {
        runs.forEach(HashRun::unmap);
        runs.clear();
        tables.clear();
        List.copyOf(merges).forEach(this::end);
    }
}
