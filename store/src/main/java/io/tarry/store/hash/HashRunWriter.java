package io.tarry.store.hash;

import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Writes a {@link HashRun} from pairs that come in order. Closing it before {@link #finish} deletes the file. */
final class HashRunWriter implements Closeable {
    private static final int BUFFER_BYTES = 64 * 1024;

    private final Disk disk;
    private final Path folder;
    private final long id;
    private final DiskFile file;
    private final Encoder pending = new Encoder();
    private long writtenBytes;
    private long lastHash = -1;
    private long lastValue;
    private boolean kept;

    HashRunWriter(Disk disk, Path folder, long id) throws IOException {
        this.disk = disk;
        this.folder = folder;
        this.id = id;
        this.file = disk.open(HashRun.pathOf(folder, id));
    }

    void add(long hash, long value) throws IOException {
        if (hash != lastHash || value != lastValue) {
            Cell.write(pending, hash, value);
            lastHash = hash;
            lastValue = value;
        }
        if (pending.size() >= BUFFER_BYTES) {
            write();
        }
    }

    /** Returns null if nothing was added. */
    @Nullable
    HashRun finish() throws IOException {
        write();
        HashRun run = writtenBytes == 0 ? null : new HashRun(disk, folder, id, (int) (writtenBytes / Cell.BYTES));
        kept = run != null;
        return run;
    }

    private void write() throws IOException {
        file.write(pending.toBuffer(), writtenBytes);
        writtenBytes += pending.size();
        pending.truncate(0);
    }

    @Override
    public void close() throws IOException {
        file.close();
        if (!kept) {
            disk.delete(HashRun.pathOf(folder, id));
        }
    }
}
