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
 * The file that exists while the store runs, and so tells of an unclean stop. It holds a position up to which the log
 * was flushed, and a checksum. It is written after each flush and never synced itself: any value that survives is true.
 */
public final class UncleanStopFile implements Closeable {
    private final DiskFile file;

    /** Returns the position that an unclean stop left, or 0. */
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

    /** The log is about to be cut here, so no higher value may survive. */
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
