package io.tarry.store.sorted;

import io.tarry.store.command.WriteQueue;
import io.tarry.store.folder.DiskSpace;
import io.tarry.store.queue.StoreReader;
import java.nio.file.Path;

/**
 * The part of the store that an index uses: the log that it points into, disk space for its files, and checkpoints.
 * Thread-safe.
 */
public interface IndexStorage extends StoreReader, WriteQueue {
    DiskSpace space();

    /** The folder in which the index of this name keeps its files. */
    Path indexFolder(String name);
}
