package io.tarry.store.sorted;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Disk;
import io.tarry.store.env.Environment;
import io.tarry.store.monitor.ThrottledLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Manages the files of one index's sorted runs. An index collects new items in memory, writes them out as a run when
 * there are enough, and merges runs into larger ones. This class names the files, lists them in each checkpoint, and
 * deletes a retired file only when no checkpoint needs it. The index's own thread owns it.
 *
 * <pre>
 * manifest  | nextId (8) | count (4) | { id (8) | what the {@link Format} saves } ... | the items that are in memory |
 * </pre>
 *
 * @param <R> an open run
 */
public final class RunSet<R> {
    /** How long an index waits before it tries a failed write again. */
    public static final long RETRY_NS = TimeUnit.SECONDS.toNanos(1);

    private static final Logger LOG = LoggerFactory.getLogger(RunSet.class);

    /** How an index describes its runs in the manifest. */
    public interface Format<R> {
        RunFile fileOf(R run);

        void save(R run, Encoder manifest);

        /** Reads what {@link #save} wrote, and opens the run. */
        R open(RunFile file, Decoder manifest) throws IOException;
    }

    private final Disk disk;
    private final Clock clock;
    private final Path folder;
    private final Collection<R> runs;
    private final Format<R> format;
    private final ThrottledLog writeFailures;

    /** The files that the index does not need any more, but that the last checkpoint may still list. */
    private final List<RunFile> retired = new ArrayList<>();

    private long nextId;
    private long failedAtNs;

    /**
     * Creates the set. The index owns {@code runs}, the collection of live runs, and keeps it in the order that its
     * lookups need.
     */
    public RunSet(Environment env, Path folder, Collection<R> runs, Format<R> format) {
        this.disk = env.disk();
        this.clock = env.clock();
        this.folder = folder;
        this.runs = runs;
        this.format = format;
        this.writeFailures = new ThrottledLog(LOG, clock::monotonicNs);
    }

    /** Allocates the file name for a new run. */
    public RunFile newFile() {
        return new RunFile(folder, nextId++);
    }

    /** Schedules a file for deletion once the next checkpoint is durable. */
    public void retire(RunFile file) {
        retired.add(file);
    }

    /** Whether a checkpoint would free files. */
    public boolean hasRetiredFiles() {
        return !retired.isEmpty();
    }

    /** Reports that a run could not be written. The index keeps the items in memory until {@link #isRetryDue}. */
    public void writeFailed(IOException cause) {
        failedAtNs = clock.monotonicNs();
        writeFailures.error(
                "Could not write an index file in {}: {}. Free space or mend the folder. It will be tried again.",
                folder,
                cause.getMessage());
    }

    public boolean isRetryDue() {
        return clock.monotonicNs() - failedAtNs >= RETRY_NS;
    }

    /**
     * Captures the runs for a checkpoint. {@code unsorted} writes the items that are still in memory to the manifest.
     */
    public LogIndex.Capture capture(Consumer<Encoder> unsorted) {
        var manifest = new Encoder().putLong(nextId).putInt(runs.size());
        runs.forEach(run -> format.save(run, manifest.putLong(format.fileOf(run).id())));
        unsorted.accept(manifest);
        var captured = new Captured(
                manifest.toBuffer(), runs.stream().map(format::fileOf).toList(), List.copyOf(retired));
        retired.clear();
        return captured;
    }

    /**
     * Opens the runs of a manifest, and deletes all other files. The caller then reads the items that were in memory.
     */
    public void load(Decoder manifest) throws IOException {
        nextId = manifest.getLong();
        for (int left = manifest.getInt(); left > 0; left--) {
            runs.add(format.open(new RunFile(folder, manifest.getLong()), manifest));
        }
        deleteUnusedFiles();
    }

    /** Deletes every file in the folder that does not belong to a live run. */
    public void deleteUnusedFiles() throws IOException {
        disk.keepOnly(
                folder, runs.stream().map(run -> format.fileOf(run).path()).collect(Collectors.toSet()));
    }

    /** The runs as of one checkpoint. The checkpoint thread calls its methods. */
    private final class Captured implements LogIndex.Capture {
        private final ByteBuffer manifest;
        private final List<RunFile> live;
        private final List<RunFile> obsolete;

        Captured(ByteBuffer manifest, List<RunFile> live, List<RunFile> obsolete) {
            this.manifest = manifest;
            this.live = live;
            this.obsolete = obsolete;
        }

        @Override
        public ByteBuffer sync() throws IOException {
            for (RunFile file : live) {
                file.sync(disk);
            }
            if (!live.isEmpty()) {
                disk.syncFolder(folder);
            }
            return manifest;
        }

        @Override
        public void published() throws IOException {
            for (RunFile file : obsolete) {
                disk.delete(file.path());
            }
        }
    }
}
