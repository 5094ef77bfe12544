package io.tarry.store.repair;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.StoreConfig;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.log.AppendMode;
import io.tarry.store.log.CommitLog;
import io.tarry.store.queue.ConsumeQueues;
import io.tarry.store.recovery.CheckpointFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A data folder that is locked but not running, for the offline tools. Opening it changes none of its data. */
public final class OfflineStore implements AutoCloseable {
    private final Disk disk;
    private final DataFolder folder;
    private final CommitLog log;
    private final ConsumeQueues queues;
    private final CheckpointFiles saved;

    /**
     * Locks the folder. Call {@link #loadLog} next.
     *
     * @throws StoreOpenException if it is not a data folder, or is in use
     */
    public OfflineStore(Disk disk, Path root) throws IOException {
        if (!DataFolder.exists(disk, root)) {
            throw new StoreOpenException(root + " is not a data folder of Tarry's. Name one with --data-dir.");
        }
        this.disk = disk;
        folder = DataFolder.open(disk, new StoreConfig(root, OptionalInt.empty(), 0, 0));
        log = new CommitLog(disk, folder.commitLog(), folder.segmentBytes(), AppendMode.WRITE);
        queues = new ConsumeQueues(disk, folder.consumeQueues(), folder.segmentBytes());
        saved = CheckpointFiles.read(disk, folder);
    }

    /** Maps the log's files. Throws {@link DamagedFileException} if one is missing or cannot be opened. */
    public void loadLog() throws IOException {
        log.close();
        log.load(saved.durableEnd());
    }

    /**
     * Like {@link #loadLog}, but creates a placeholder for each missing or unreadable file, and reports each one to the
     * consumer.
     */
    public void loadLogWithPlaceholders(Consumer<String> onPlaceholder) throws IOException {
        while (true) {
            try {
                loadLog();
                return;
            } catch (DamagedFileException e) {
                onPlaceholder.accept(e.getMessage() + ". A placeholder stands in for what it lacks.");
                log.close();
                PlaceholderFiles.put(disk, e.file(), folder.segmentBytes());
            }
        }
    }

    /**
     * Restores a state machine from the snapshot. Returns the snapshot's position, from which entries still have to be
     * applied.
     */
    public long restore(StateMachine machine) throws DamagedFileException {
        saved.checkCovers(log, folder);
        ByteBuffer state = saved.snapshot().byName().get(machine.name());
        if (state != null) {
            machine.restore(new Decoder(state));
        }
        return saved.snapshot().mark().position();
    }

    /** Returns the snapshot and checkpoint files that exist but fail their checksum. */
    public List<Path> damagedStateFiles() throws IOException {
        var damaged = new ArrayList<Path>();
        for (Path file : Stream.concat(folder.snapshots().stream(), Stream.of(folder.checkpoint()))
                .toList()) {
            if (disk.exists(file) && Checksum.unseal(disk.readAll(file)) == null) {
                damaged.add(file);
            }
        }
        return damaged;
    }

    /** Opens the {@link #queues} as of the checkpoint, and returns its position, which is 0 if there is none. */
    public long loadQueues() throws IOException {
        ByteBuffer manifest = saved.checkpoint().byName().get(queues.name());
        if (manifest == null) {
            return 0;
        }
        queues.inspect(new Decoder(manifest));
        return saved.checkpoint().mark().position();
    }

    /** Whether the folder belongs to a member of a cluster. */
    public boolean isClustered() {
        return folder.isClustered();
    }

    public ConsumeQueues queues() {
        return queues;
    }

    public CommitLog log() {
        return log;
    }

    /** The position up to which the log is known to have been flushed. */
    public long durableEnd() {
        return saved.durableEnd();
    }

    public LogAudit audit() {
        return new LogAudit(disk, log, saved.snapshot().mark(), saved.durableEnd());
    }

    /**
     * Deletes the checkpoint and the flushed position. The next start then rebuilds every index, and accepts a log that
     * ends anywhere after the snapshot.
     */
    public void deleteCheckpoint() throws IOException {
        disk.delete(folder.checkpoint());
        disk.delete(folder.uncleanStopFile());
        disk.syncFolder(folder.root());
    }

    @Override
    public void close() throws IOException {
        queues.close();
        log.close();
        folder.close();
    }
}
