package io.tarry.store.queue;

import io.tarry.store.env.Disk;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import java.io.IOException;
import java.nio.file.Path;

/**
 * The files that all queues take their chunks from, one after another. A file or a mapping for each partition would meet
 * the kernel's limits long before 100,000 partitions. The writer thread takes chunks.
 */
final class ChunkFiles {
    private static final int SEGMENT_BYTES_PER_FILE_BYTE = 16;
    /** Has room for the largest chunk. */
    private static final int MIN_FILE_BYTES = 64 << 10;

    private final MappedFileQueue files;
    private volatile long end;

    ChunkFiles(Disk disk, Path folder, int segmentBytes) {
        files = new MappedFileQueue(disk, folder, Math.max(segmentBytes / SEGMENT_BYTES_PER_FILE_BYTE, MIN_FILE_BYTES));
    }

    /** Returns the position of a new chunk, which lies within one file. */
    long take(int bytes) throws IOException {
        long leftInFile = files.fileBytes() - end % files.fileBytes();
        long position = bytes <= leftInFile ? end : end + leftInFile;
        if (position + bytes > files.allocatedEnd()) {
            files.allocateTo(position + bytes); // Only when the allocator has fallen behind, or in recovery.
        }
        end = position + bytes;
        return position;
    }

    MappedFile fileAt(long position) {
        return files.fileAt(position);
    }

    MappedFileQueue files() {
        return files;
    }

    long end() {
        return end;
    }

    /** Keeps the chunks below the position, and drops the rest. */
    void resetTo(long position) throws IOException {
        files.close();
        if (position > 0) {
            files.load(position);
        }
        files.truncate(position);
        end = position;
    }
}
