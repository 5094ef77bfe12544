package io.tarry.store.env;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The file system. Creating, renaming or deleting a file survives a power cut only after {@link #syncFolder}. */
public interface Disk {
    /** Opens a file for reading and writing, and creates it if it is missing. */
    DiskFile open(Path file) throws IOException;

    boolean exists(Path path);

    /** The folder's files, sorted by name. */
    List<Path> list(Path folder) throws IOException;

    /** Creates the folder and its parents, durably. */
    void createFolder(Path folder) throws IOException;

    /** Renames atomically, replacing the target. */
    void rename(Path from, Path to) throws IOException;

    /** Deletes the file if it exists. */
    void delete(Path file) throws IOException;

    void syncFolder(Path folder) throws SyncFailedException;

    /**
     * Advises that a hole in a file is about to be written. A file system that gives it its blocks now has a third less to do for each write. The
     * file's content and size do not change.
     */
    default void expectWrites(Path file, long position, long bytes) {}

    long usableBytes(Path folder) throws IOException;

    /** The size of the file system that holds the folder, or -1 if that is unknown. */
    default long totalBytes(Path folder) {
        return -1;
    }

    /** Takes an exclusive lock on the file, until the result is closed. Returns null if the file is already locked. */
    @Nullable
    Closeable tryLock(Path file) throws IOException;

    /** Creates the folder if necessary, and deletes every file in it except the given ones. */
    default void keepOnly(Path folder, Set<Path> kept) throws IOException {
        createFolder(folder);
        for (Path file : list(folder)) {
            if (!kept.contains(file)) {
                delete(file);
            }
        }
    }

    /** Reads a whole small file. */
    default ByteBuffer readAll(Path path) throws IOException {
        try (DiskFile file = open(path)) {
            ByteBuffer content = ByteBuffer.allocate(Math.toIntExact(file.size()));
            file.read(content, 0);
            return content.flip();
        }
    }

    /** Replaces a file's content atomically and durably. A power cut leaves either the old content or the new. */
    default void replace(Path path, ByteBuffer content) throws IOException {
        replace(path, List.of(content));
    }

    /** Like {@link #replace(Path, ByteBuffer)}, for content in several buffers. */
    default void replace(Path path, List<ByteBuffer> pieces) throws IOException {
        Path draft = path.resolveSibling(path.getFileName() + ".new");
        try (DiskFile file = open(draft)) {
            file.resize(0);
            long position = 0;
            for (ByteBuffer piece : pieces) {
                file.write(piece.duplicate(), position);
                position += piece.remaining();
            }
            file.sync();
        }
        rename(draft, path);
        syncFolder(requireNonNull(path.getParent()));
    }
}
