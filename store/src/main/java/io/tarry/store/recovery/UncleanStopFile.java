package io.tarry.store.recovery;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * A file that exists only while the store is running, so finding it at start-up means that the last stop was unclean.
 * It contains a position up to which the log was flushed, and a checksum. It is rewritten after each flush but not
 * synced, because an older position is still a valid lower bound.
 */
public final class UncleanStopFile implements Closeable {
    private final DiskFile file;

    /** Returns the flushed position that the file records, or 0 if the file is missing or damaged. */
    static long read(Disk disk, Path path) throws IOException {
        ByteBuffer content = disk.exists(path) ? Checksum.unseal(disk.readAll(path)) : null;
        return content == null ? 0 : content.getLong();
    }

    public UncleanStopFile(Disk disk, Path path, long flushedEnd) throws IOException {
        file = disk.open(path);
        try {
            note(flushedEnd);
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /**
     * Durably lowers the position before the log is truncated. A higher value that survived a crash would make the log
     * look damaged.
     */
    public void lowerTo(long position) throws IOException {
        note(position);
        file.sync();
    }

    public void note(long flushedEnd) throws IOException {
        file.write(Checksum.seal(new Encoder().putLong(flushedEnd)), 0);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
