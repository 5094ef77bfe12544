package io.tarry.scheduler.index;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;

/** An immutable file of sorted timers. They lie in blocks of 512, the last perhaps fewer, each followed by a checksum. */
final class RunFile {
    static final int BLOCK_TIMERS = 512;
    static final int BLOCK_BYTES = BLOCK_TIMERS * Timer.BYTES + Integer.BYTES;

    private final long id;
    private final Path path;
    private final long count;

    /** Set by the checkpoint thread. */
    private volatile boolean synced;

    RunFile(Path folder, long id, long count) {
        this.id = id;
        this.path = pathOf(folder, id);
        this.count = count;
    }

    static Path pathOf(Path folder, long id) {
        return folder.resolve(String.format(Locale.ROOT, "%020d", id));
    }

    long id() {
        return id;
    }

    Path path() {
        return path;
    }

    long count() {
        return count;
    }

    long bytes() {
        long blocks = (count + BLOCK_TIMERS - 1) / BLOCK_TIMERS;
        return count * Timer.BYTES + blocks * Integer.BYTES;
    }

    void sync(Disk disk) throws IOException {
        if (!synced) {
            try (DiskFile file = disk.open(path)) {
                file.sync();
            }
            synced = true;
        }
    }
}
