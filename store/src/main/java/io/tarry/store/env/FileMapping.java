package io.tarry.store.env;

import java.io.SyncFailedException;
import java.nio.ByteBuffer;

/** A file's bytes in memory. */
public interface FileMapping {
    /** Shared by all threads, so use absolute reads and writes only. */
    ByteBuffer buffer();

    /**
     * Reads a range into memory, and nothing else. Touching a page that is not there would read those around it too,
     * which on some disks is 8 MB.
     */
    default void load(int from, int bytes) {}

    /** The same without waiting. */
    default void beginLoading(int from, int bytes) {}

    default boolean isInMemory(int at) {
        return true;
    }

    /** As {@link DiskFile#sync}, for a range. */
    void sync(int from, int bytes) throws SyncFailedException;

    /** Touching the buffer afterwards crashes the JVM. */
    void unmap();
}
