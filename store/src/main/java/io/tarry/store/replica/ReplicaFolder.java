package io.tarry.store.replica;

import static java.util.Objects.requireNonNull;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.StoreOpenException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/**
 * A data folder before its store opens, as a cluster sees it. It can take a {@link LogCopy} in the place of what it
 * has: the image gathers beside the old files, and a crash leaves either those or all of it. One thread owns it.
 */
public final class ReplicaFolder implements Closeable {
    private static final Pattern LOG_FILE = Pattern.compile(DataFolder.COMMIT_LOG + "/[0-9][0-9a-z.-]*");

    /** The identity comes last, since it makes the folder one that has data. */
    private static final List<String> OTHER_FILES = Stream.concat(
                    DataFolder.SNAPSHOTS.stream(), Stream.of(DataFolder.IDENTITY_FILE))
            .toList();

    /** What a folder holds. */
    public enum Content {
        NOTHING,
        /** The data of a node that ran on its own. */
        SINGLE,
        MEMBER
    }

    private final Disk disk;
    private final Path root;
    private final Path incoming;
    private final Path completionMarker;
    private final Closeable lock;

    /**
     * Locks the folder, and finishes or drops a copy that was interrupted.
     *
     * @throws StoreOpenException if it cannot be used
     */
    public static ReplicaFolder open(Disk disk, Path folder) {
        Path root = folder.toAbsolutePath().normalize();
        Closeable lock = null;
        try {
            lock = DataFolder.lock(disk, root);
            return new ReplicaFolder(disk, root, lock);
        } catch (IOException | StoreOpenException e) {
            Utils.closeQuietly(lock, "the lock of " + root);
            throw e instanceof IOException failure ? StoreOpenException.of(root, failure) : (StoreOpenException) e;
        }
    }

    private ReplicaFolder(Disk disk, Path root, Closeable lock) throws IOException {
        this.disk = disk;
        this.root = root;
        this.lock = lock;
        this.incoming = root.resolve("incoming");
        this.completionMarker = incoming.resolve("whole");
        if (disk.exists(completionMarker)) {
            activateCopy();
        }
        dropCopy();
        if (content() == Content.NOTHING) {
            DataFolder.checkUnused(disk, root);
        }
    }

    /** Where a member keeps its vote. A folder that has this file opens only as a replica. */
    public static Path voteFile(Path folder) {
        return folder.resolve(DataFolder.VOTE_FILE);
    }

    public Content content() {
        if (!DataFolder.exists(disk, root)) {
            return Content.NOTHING;
        }
        return disk.exists(voteFile(root)) ? Content.MEMBER : Content.SINGLE;
    }

    /** The id of the cluster whose data it holds, or the empty string. */
    public String clusterId() throws IOException {
        return content() == Content.NOTHING ? "" : DataFolder.clusterIdOf(disk, root);
    }

    /** Creates a file of an image. The caller fills, syncs and closes it. */
    public DiskFile receive(String name) throws IOException {
        if (!OTHER_FILES.contains(name) && !LOG_FILE.matcher(name).matches()) {
            throw new IOException("A copy of a log has no file of that name.");
        }
        Path file = incoming.resolve(name);
        disk.createFolder(requireNonNull(file.getParent()));
        return disk.open(file);
    }

    /** Replaces the folder's data with the files that it has received. */
    public void install() throws IOException {
        disk.syncFolder(incoming.resolve(DataFolder.COMMIT_LOG));
        disk.syncFolder(incoming.resolve("config"));
        disk.replace(completionMarker, ByteBuffer.allocate(0));
        activateCopy();
        dropCopy();
    }

    /** Each step can be done again. With no checkpoint, the store rebuilds the queues and the indexes. */
    private void activateCopy() throws IOException {
        Path log = incoming.resolve(DataFolder.COMMIT_LOG);
        if (disk.exists(log)) {
            disk.delete(root.resolve(DataFolder.CHECKPOINT));
            disk.delete(root.resolve(DataFolder.ABORT_MARKER));
            Path indexes = root.resolve(DataFolder.INDEXES);
            for (Path index : disk.exists(indexes) ? disk.list(indexes) : List.<Path>of()) {
                deleteFolder(index);
            }
            deleteFolder(root.resolve(DataFolder.COMMIT_LOG));
            disk.rename(log, root.resolve(DataFolder.COMMIT_LOG));
            disk.syncFolder(root);
        }
        disk.createFolder(root.resolve("config"));
        for (String name : OTHER_FILES) {
            if (disk.exists(incoming.resolve(name))) {
                disk.rename(incoming.resolve(name), root.resolve(name));
            }
        }
        disk.syncFolder(root.resolve("config"));
        disk.delete(completionMarker);
        disk.syncFolder(incoming);
    }

    /** Deletes what has been received. */
    public void dropCopy() throws IOException {
        deleteFolder(incoming.resolve(DataFolder.COMMIT_LOG));
        deleteFolder(incoming.resolve("config"));
        deleteFolder(incoming);
    }

    private void deleteFolder(Path folder) throws IOException {
        if (disk.exists(folder)) {
            for (Path file : disk.list(folder)) {
                disk.delete(file);
            }
            disk.delete(folder);
            disk.syncFolder(requireNonNull(folder.getParent()));
        }
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
