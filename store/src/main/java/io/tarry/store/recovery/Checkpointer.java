package io.tarry.store.recovery;

import io.tarry.store.dispatch.CheckpointCapture;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Disk;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.DiskSpace;
import io.tarry.store.folder.SectionFileWriter;
import io.tarry.store.log.CommitLog;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The agent that writes a {@link CheckpointCapture} to disk: first both copies of the snapshot, and then the checkpoint
 * of the indexes.
 */
public final class Checkpointer extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Checkpointer.class);
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(5);

    private final Disk disk;
    private final DataFolder folder;
    private final CommitLog log;
    private final DiskSpace space;
    private final Runnable onProgress;
    private final Runnable onFailure;
    private volatile @Nullable CheckpointCapture pending;
    private boolean failing;

    public Checkpointer(
            Disk disk, DataFolder folder, CommitLog log, DiskSpace space, Runnable onProgress, Runnable onFailure) {
        this.onFailure = onFailure;
        this.space = space;
        this.disk = disk;
        this.folder = folder;
        this.log = log;
        this.onProgress = onProgress;
    }

    public boolean isBusy() {
        return pending != null;
    }

    /** Queues a capture for writing. The writer thread calls this, and only when {@link #isBusy} is false. */
    public void submit(CheckpointCapture capture) {
        pending = capture;
        for (CompletableFuture<LogIndex.Capture> indexCapture :
                capture.captures().values()) {
            var unused = indexCapture.thenRun(this::wake);
        }
    }

    @Override
    public long work() throws IOException {
        CheckpointCapture capture = pending;
        if (capture == null || !capture.captures().values().stream().allMatch(CompletableFuture::isDone)) {
            return IDLE;
        }
        try {
            write(capture);
        } catch (SyncFailedException e) {
            throw e;
        } catch (IOException e) {
            if (!failing) {
                LOG.error(
                        "Could not write a checkpoint in {}: {}. Nothing is lost, but a restart takes longer until this works.",
                        folder.root(),
                        e.getMessage());
            }
            failing = true;
            onFailure.run();
            return RETRY_NS;
        }
        failing = false;
        pending = null;
        capture.durable().complete(capture.snapshot().mark());
        onProgress.run();
        return IDLE;
    }

    /** Writes a capture on the calling thread. All of its index captures must have completed. */
    public void write(CheckpointCapture capture) throws IOException {
        // Flush the log first. Otherwise a power cut could leave a snapshot or an index that is ahead of the log.
        if (log.flushedEnd() < capture.snapshot().mark().position()) {
            log.flush();
            onProgress.run();
        }
        var checkpoint = new SectionFileWriter(capture.snapshot().mark());
        for (var indexCapture : capture.captures().entrySet()) {
            LogIndex.Capture index = indexCapture.getValue().join();
            if (index.isComplete()) {
                ByteBuffer manifest = index.sync();
                checkpoint.add(
                        indexCapture.getKey(), out -> out.putRaw(manifest, manifest.position(), manifest.remaining()));
            }
        }
        List<ByteBuffer> snapshot = capture.snapshot().seal();
        space.checkpointTook(2 * capture.snapshot().bytes() + checkpoint.bytes());
        for (Path copy : folder.snapshots()) {
            disk.replace(copy, snapshot);
        }
        disk.replace(folder.checkpoint(), checkpoint.seal());
        for (CompletableFuture<LogIndex.Capture> indexCapture :
                capture.captures().values()) {
            indexCapture.join().published();
        }
    }
}
