package io.tarry.store;

import io.tarry.store.queue.StoreReader;
import java.nio.file.Path;

/** What an index needs from its store: the log that it points into, room for its files, and checkpoints. Thread-safe. */
public interface IndexStorage extends StoreReader, WriteQueue {
    DiskSpace space();

    /** The folder in which the index of this name keeps its files. */
    Path indexFolder(String name);
}
