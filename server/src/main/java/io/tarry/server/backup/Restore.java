package io.tarry.server.backup;

import static java.util.Objects.requireNonNull;

import io.tarry.replication.ClusterBootstrap;
import io.tarry.server.backup.BackupManifest.StoredFile;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.env.LocalDisk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.SectionFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Utils;

/**
 * Makes a data folder from a backup. It builds the data in a folder inside that one, and moves the identity file into place last. So a broker never
 * starts on half a restore.
 */
public final class Restore {
    /** What a restore that was interrupted may have moved into place. */
    private static final List<String> MOVED = List.of(
            DataFolder.COMMIT_LOG,
            DataFolder.CONSUME_QUEUES,
            DataFolder.INDEXES,
            DataFolder.CHECKPOINT,
            DataFolder.SHARDS,
            "config");

    private static final Set<String> HARMLESS = Set.of("lock", "lock.jvm", "lost+found");

    private final Disk disk = new LocalDisk();
    private final BackupFiles backup;
    private final BackupManifest manifest;

    /** Reads the backup's manifest. */
    public Restore(Path from) throws IOException {
        backup = new BackupFiles(from);
        manifest = BackupManifest.read(backup.manifest())
                .orElseThrow(() -> new IOException(
                        Files.exists(backup.storedFiles())
                                ? "The first backup into " + from + " did not finish. Run 'tarry backup' again."
                                : from + " has no backup. Name the folder that 'tarry backup --to' was given."));
    }

    public BackupManifest manifest() {
        return manifest;
    }

    /** Reads every file of the backup, and throws {@link DamagedFileException} for the first that is not intact. */
    public void check() throws IOException {
        for (StoredFile file : manifest.files()) {
            backup.copy(file, OutputStream.nullOutputStream());
        }
    }

    /**
     * Restores into a folder that has no data. If it fails, it leaves the folder such that a broker refuses it.
     *
     * @param dropDueBeforeMs the time before which pending records are taken to have been delivered
     */
    public RestoredLog.Summary into(Path dataDir, OptionalLong dropDueBeforeMs, Consumer<String> progress)
            throws IOException {
        Path root = dataDir.toAbsolutePath().normalize();
        Path staging = root.resolve(DataFolder.RESTORING);
        checkIsFree(root);
        try (Closeable lock = DataFolder.lock(disk, root)) {
            checkIsFree(root);
            disk.createFolder(staging);
            for (String name : MOVED) {
                Utils.delete(root.resolve(name).toFile());
            }
            empty(staging);
            try {
                copyFiles(staging, progress);
                progress.accept("Rebuilding the queues and the indexes...");
                RestoredLog.Summary summary = prepare(staging, 0, dropDueBeforeMs);
                for (int shard = 1; shard < manifest.shardCount(); shard++) {
                    summary = summary.withShard(prepare(staging, shard, dropDueBeforeMs));
                }
                moveUp(staging, root);
                return summary;
            } finally {
                empty(staging);
            }
        }
    }

    private void checkIsFree(Path root) throws IOException {
        if (Files.exists(root) && !Files.isDirectory(root)) {
            throw new IOException(root + " is a file. Restore into a new or empty folder.");
        }
        boolean wasInterrupted = Files.exists(root.resolve(DataFolder.RESTORING)) && !DataFolder.exists(disk, root);
        for (Path path : Files.exists(root) ? disk.list(root) : List.<Path>of()) {
            String name = path.getFileName().toString();
            boolean isLeftOver = wasInterrupted && (name.equals(DataFolder.RESTORING) || MOVED.contains(name));
            if (!isLeftOver && !HARMLESS.contains(name) && !name.startsWith(".")) {
                throw new IOException(
                        root
                                + " is not empty, and a restore overwrites nothing. Move it away, or restore into another folder.");
            }
        }
    }

    private void empty(Path folder) throws IOException {
        for (Path path : Files.exists(folder) ? disk.list(folder) : List.<Path>of()) {
            Utils.delete(path.toFile());
        }
    }

    private void copyFiles(Path staging, Consumer<String> progress) throws IOException {
        long usableBytes = disk.usableBytes(staging);
        if (usableBytes < manifest.bytes()) {
            throw new IOException(
                    "The backup has %,d MB, and the disk has room for %,d MB. Free some space, also for the indexes."
                            .formatted(manifest.bytes() / 1_000_000, usableBytes / 1_000_000));
        }
        int copied = 0;
        for (StoredFile file : manifest.files()) {
            progress.accept("Checking and copying file %d of %d..."
                    .formatted(++copied, manifest.files().size()));
            Path target = staging.resolve(file.name());
            disk.createFolder(requireNonNull(target.getParent()));
            try (OutputStream out = Files.newOutputStream(target)) {
                backup.copy(file, out);
            }
            try (DiskFile written = disk.open(target)) {
                written.resize(file.size());
                written.sync();
            }
            disk.syncFolder(target.getParent());
        }
    }

    private RestoredLog.Summary prepare(Path staging, int shard, OptionalLong dropDueBeforeMs) throws IOException {
        Path folder = DataFolder.ofShard(staging, shard);
        SectionFile snapshot = SectionFile.read(disk, folder.resolve(DataFolder.SNAPSHOTS.get(0)));
        if (snapshot.byName().isEmpty() || !DataFolder.exists(disk, folder)) {
            throw new DamagedFileException(backup.manifest(), "does not list every file");
        }
        for (String name : DataFolder.SNAPSHOTS) {
            disk.replace(
                    folder.resolve(name),
                    ClusterBootstrap.withoutMembers(snapshot).seal());
        }
        return RestoredLog.prepare(
                folder, shard, manifest.shardCount(), snapshot.mark().term(), dropDueBeforeMs);
    }

    private void moveUp(Path staging, Path root) throws IOException {
        for (String name : MOVED) {
            if (disk.exists(staging.resolve(name))) {
                disk.rename(staging.resolve(name), root.resolve(name));
                disk.syncFolder(root);
            }
        }
        Utils.delete(staging.toFile());
    }
}
