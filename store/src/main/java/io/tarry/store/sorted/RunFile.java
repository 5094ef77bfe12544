package io.tarry.store.sorted;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;

/** The file of one sorted run. It is written once, and never changes after that. */
public final class RunFile {
    private final long id;
    private final Path path;

    /** Whether the file is durable. Set by the checkpoint thread. */
    private volatile boolean synced;

    RunFile(Path folder, long id) {
        this.id = id;
        this.path = folder.resolve(String.format(Locale.ROOT, "%020d", id));
    }

    long id() {
        return id;
    }

    public Path path() {
        return path;
    }

    /** Makes the file durable, unless an earlier checkpoint has. */
    void sync(Disk disk) throws IOException {
        if (!synced) {
            try (DiskFile file = disk.open(path)) {
                file.sync();
            }
            synced = true;
        }
    }
}
