package io.tarry.store.file;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.env.FileMapping;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;

/** A reference-counted mapped file. It is unmapped only when its owner and every reader have released it. */
public final class MappedFile {
    private final Path path;
    private final long startPosition;
    private final FileMapping mapping;
    private final ByteBuffer buffer;
    private final AtomicInteger references = new AtomicInteger(1);

    MappedFile(Path path, long startPosition, FileMapping mapping) {
        this.path = path;
        this.startPosition = startPosition;
        this.mapping = mapping;
        this.buffer = mapping.buffer();
    }

    /** Maps a whole file that is not part of a {@link MappedFileQueue}. The caller owns it, and must release it. */
    public static MappedFile open(Disk disk, Path path) throws IOException {
        if (!disk.exists(path)) {
            throw new DamagedFileException(path, "is missing");
        }
        try (DiskFile file = disk.open(path)) {
            return new MappedFile(path, 0, file.map((int) Math.min(file.size(), Integer.MAX_VALUE)));
        }
    }

    public Path path() {
        return path;
    }

    public long startPosition() {
        return startPosition;
    }

    public long endPosition() {
        return startPosition + buffer.capacity();
    }

    /** The mapped bytes. All threads share this buffer, so use absolute reads and writes only. */
    public ByteBuffer buffer() {
        return buffer;
    }

    /** Converts a position to an index in {@link #buffer}. */
    public int indexOf(long position) {
        return (int) (position - startPosition);
    }

    /**
     * Reads a range into memory, as {@link FileMapping#load} does. The range is clipped to the file, because its size
     * may come from damaged data.
     */
    public void load(long position, int bytes) {
        mapping.load(indexOf(position), withinFile(position, bytes));
    }

    public void beginLoading(long position, int bytes) {
        mapping.beginLoading(indexOf(position), withinFile(position, bytes));
    }

    private int withinFile(long position, int bytes) {
        return (int) Math.min(Math.max(bytes, 0), endPosition() - position);
    }

    public boolean isInMemory(long position) {
        return mapping.isInMemory(indexOf(position));
    }

    void sync(long fromPosition, long endPosition) throws SyncFailedException {
        mapping.sync(indexOf(fromPosition), (int) (endPosition - fromPosition));
    }

    /** Adds a reference. Returns false if the file is already unmapped. */
    boolean retain() {
        return references.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    /**
     * Drops a reference, and unmaps the file if that was the last. The owner calls this once. Readers use a
     * {@link MappingLease} instead.
     */
    public void release() {
        if (references.decrementAndGet() == 0) {
            mapping.unmap();
        }
    }
}
