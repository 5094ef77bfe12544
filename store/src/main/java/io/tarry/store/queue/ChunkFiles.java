package io.tarry.store.queue;

import io.tarry.store.env.Disk;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.file.NoRoomException;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.file.Path;

/**
 * The files from which all queues allocate their chunks, one after another. A file or a mapping for each partition
 * would hit the kernel's limits long before 100,000 partitions. Space is never reused: cleaning copies the queues into
 * new files, and then deletes the old files. Thread-safe.
 */
final class ChunkFiles {
    private static final int SEGMENT_BYTES_PER_FILE_BYTE = 16;
    /** The smallest file size, which has room for the largest chunk. */
    private static final int MIN_FILE_BYTES = 64 << 10;

    private final MappedFileQueue files;
    /** No queue has a chunk below this position. */
    private volatile long start;

    private volatile long end;

    ChunkFiles(Disk disk, Path folder, int segmentBytes) {
        files = new MappedFileQueue(
                disk,
                folder,
                Math.max(segmentBytes / SEGMENT_BYTES_PER_FILE_BYTE, MIN_FILE_BYTES),
                /* writtenInPlace= */ true);
    }

    /** Returns the position of a new chunk, which lies within one file. */
    synchronized long take(int bytes) throws IOException {
        long leftInFile = files.fileBytes() - end % files.fileBytes();
        long position = bytes <= leftInFile ? end : end + leftInFile;
        if (position + bytes > files.allocatedEnd()) {
            try {
                // This happens only in recovery, or if the allocator thread is behind.
                files.allocateTo(position + bytes);
            } catch (SyncFailedException e) {
                throw e;
            } catch (IOException e) {
                throw new NoRoomException(e);
            }
        }
        end = position + bytes;
        return position;
    }

    /** Makes all later chunks come from new files, and returns the position at which those files begin. */
    synchronized long startNewFile() {
        end = files.skipRestOfFile(end);
        return end;
    }

    void abandonBelow(long position) {
        start = position;
    }

    MappedFile fileAt(long position) {
        return files.fileAt(position);
    }

    MappedFileQueue files() {
        return files;
    }

    long start() {
        return start;
    }

    long end() {
        return end;
    }

    /** Maps the files that contain this range of chunks. */
    synchronized void load(long newStart, long newEnd) throws IOException {
        files.close();
        if (newEnd > 0) {
            files.load(newEnd, position -> Math.max(position, newStart));
        }
        start = newStart;
        end = newEnd;
    }

    /** Discards everything outside the range that was loaded. Call it before allocating more chunks. */
    synchronized void dropOthers() throws IOException {
        files.truncate(end);
    }
}
