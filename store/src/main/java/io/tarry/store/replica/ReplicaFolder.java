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
import java.util.Collection;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/**
 * The data folder of a cluster member before its store is opened. It can replace the folder's data with a
 * {@link LogCopy} from another node. The copy is received into a separate folder, and a crash leaves either the old
 * data or the complete copy. One thread owns it.
 */
public final class ReplicaFolder implements Closeable {
    private static final String INCOMING = "incoming";

    /** This file exists while the folder's data is being deleted, so that a crash cannot leave half of it in use. */
    private static final String DELETING = "deleting";

    /** The identity file is moved into place last, because its presence marks the folder as having data. */
    private static final List<String> OTHER_FILES = Stream.concat(
                    DataFolder.SNAPSHOTS.stream(), Stream.of(DataFolder.IDENTITY_FILE))
            .toList();

    /** What kind of data a folder contains. */
    public enum Content {
        NOTHING,
        /** The data of a standalone node. */
        SINGLE,
        MEMBER
    }

    private final Disk disk;
    private final Path root;
    private final Path incoming;
    private final Path completionMarker;
    private final Closeable lock;

    /**
     * Locks the folder, and finishes the installation of a copy if that was interrupted. A copy that is only partly received
     * stays, so that it can be resumed.
     *
     * @throws StoreOpenException if the folder cannot be used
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
        this.incoming = root.resolve(INCOMING);
        this.completionMarker = incoming.resolve("whole");
        if (disk.exists(root.resolve(DELETING))) {
            delete();
        }
        if (disk.exists(completionMarker)) {
            activateCopy();
            dropCopy();
        }
        if (content() == Content.NOTHING) {
            DataFolder.checkUnused(disk, root);
        }
    }

    /** The file in which a node keeps its Raft vote. A folder that has this file can be started only as a replica. */
    public static Path voteFile(Path folder) {
        return folder.resolve(DataFolder.VOTE_FILE);
    }

    public Content content() {
        if (!DataFolder.exists(disk, root)) {
            return Content.NOTHING;
        }
        return disk.exists(voteFile(root)) ? Content.MEMBER : Content.SINGLE;
    }

    /** The cluster id of the folder's data, or the empty string if it has no data. */
    public String clusterId() throws IOException {
        return content() == Content.NOTHING ? "" : DataFolder.clusterIdOf(disk, root);
    }

    /** Creates one file of an incoming log copy. The caller fills, syncs and closes it. */
    public DiskFile receive(String name) throws IOException {
        if (!LogCopy.isPartName(name)) {
            throw new IOException("A copy of a log has no file of that name.");
        }
        Path file = incoming.resolve(name);
        disk.createFolder(requireNonNull(file.getParent()));
        return disk.open(file);
    }

    /** Deletes the files of an earlier attempt that are not among these names. */
    public void keepOnly(Collection<String> names) throws IOException {
        disk.keepOnly(
                incoming.resolve(DataFolder.COMMIT_LOG),
                names.stream().map(incoming::resolve).collect(Collectors.toSet()));
    }

    /** Returns how many more bytes the folder's disk can take. */
    public long usableBytes() throws IOException {
        return disk.usableBytes(root);
    }

    /**
     * Deletes the log and its indexes, to make room for a copy. From then on, the folder fails to open as a damaged one does,
     * until a copy has been installed. The vote is kept.
     */
    public void discardLog() throws IOException {
        disk.delete(root.resolve(DataFolder.CHECKPOINT));
        disk.syncFolder(root);
        Path indexes = root.resolve(DataFolder.INDEXES);
        for (Path index : disk.exists(indexes) ? disk.list(indexes) : List.<Path>of()) {
            deleteFolder(disk, index);
        }
        deleteFolder(disk, root.resolve(DataFolder.CONSUME_QUEUES));
        deleteFolder(disk, root.resolve(DataFolder.COMMIT_LOG));
    }

    /** Makes an empty folder the start of a new log in an existing cluster. */
    public void createLog(String clusterId, OptionalInt segmentBytes) throws IOException {
        DataFolder.create(disk, root, clusterId, segmentBytes);
    }

    /** Deletes the whole replica, with its vote, because it has moved to another node. The folders of other shards are left alone. */
    public void delete() throws IOException {
        disk.replace(root.resolve(DELETING), ByteBuffer.allocate(0));
        dropCopy();
        discardLog();
        deleteFolder(disk, root.resolve(DataFolder.INDEXES));
        deleteFolder(disk, root.resolve("config"));
        disk.delete(root.resolve(DataFolder.UNCLEAN_STOP_FILE));
        disk.delete(root.resolve(DataFolder.RESERVE));
        disk.syncFolder(root);
        disk.delete(root.resolve(DELETING));
        disk.syncFolder(root);
    }

    /** Replaces the folder's data with the files that it has received. */
    public void install() throws IOException {
        disk.syncFolder(incoming.resolve(DataFolder.COMMIT_LOG));
        disk.syncFolder(incoming.resolve("config"));
        disk.replace(completionMarker, ByteBuffer.allocate(0));
        activateCopy();
        dropCopy();
    }

    /**
     * Moves the received files into place. Each step is idempotent, so this can be repeated after a crash. It deletes
     * the checkpoint, which makes the store rebuild the queues and the indexes.
     */
    private void activateCopy() throws IOException {
        Path log = incoming.resolve(DataFolder.COMMIT_LOG);
        if (disk.exists(log)) {
            disk.delete(root.resolve(DataFolder.UNCLEAN_STOP_FILE));
            discardLog();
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

    private void dropCopy() throws IOException {
        dropCopy(disk, root);
    }

    /** Deletes a partly received copy. The caller must hold the folder's lock. */
    public static void dropCopy(Disk disk, Path root) throws IOException {
        Path incoming = root.resolve(INCOMING);
        deleteFolder(disk, incoming.resolve(DataFolder.COMMIT_LOG));
        deleteFolder(disk, incoming.resolve("config"));
        deleteFolder(disk, incoming);
    }

    private static void deleteFolder(Disk disk, Path folder) throws IOException {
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
