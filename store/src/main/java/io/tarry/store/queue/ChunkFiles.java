package io.tarry.store.queue;

import io.tarry.store.env.Disk;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.file.NoRoomException;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.file.Path;

/**
 * The files that all queues take their chunks from, one after another. A file or a mapping for each partition would
 * meet the kernel's limits long before 100,000 partitions. Space is never reused: the queues are copied forward, and
 * the files behind them dropped. Thread-safe.
 */
final class ChunkFiles {
    private static final int SEGMENT_BYTES_PER_FILE_BYTE = 16;
    /** Has room for the largest chunk. */
    private static final int MIN_FILE_BYTES = 64 << 10;

    private final MappedFileQueue files;
    /** No queue has a chunk below this. */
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
                files.allocateTo(position + bytes); // Only when the allocator has fallen behind, or in recovery.
            } catch (SyncFailedException e) {
                throw e;
            } catch (IOException e) {
                throw new NoRoomException(e);
            }
        }
        end = position + bytes;
        return position;
    }

    /** Has all later chunks taken from new files, and returns where those begin. */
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

    /** Maps the chunks in a range. */
    synchronized void load(long newStart, long newEnd) throws IOException {
        files.close();
        if (newEnd > 0) {
            files.load(newEnd, position -> Math.max(position, newStart));
        }
        start = newStart;
        end = newEnd;
    }

    /** Drops all but the chunks that were loaded, so that more can be taken. */
    synchronized void dropOthers() throws IOException {
        files.truncate(end);
    }
}
