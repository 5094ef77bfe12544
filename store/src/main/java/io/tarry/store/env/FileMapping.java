package io.tarry.store.env;

import java.io.SyncFailedException;
import java.nio.ByteBuffer;

/** A memory mapping of a file. */
public interface FileMapping {
    /** The mapped bytes. All threads share this buffer, so use absolute reads and writes only. */
    ByteBuffer buffer();

    /**
     * Reads exactly this range into memory. Simply touching a page that is not in memory would make the kernel read
     * ahead around it, as much as 8 MB on some disks.
     */
    default void load(int from, int bytes) {}

    /** Starts to read a range into memory, like {@link #load}, but does not wait for it. */
    default void beginLoading(int from, int bytes) {}

    default boolean isInMemory(int at) {
        return true;
    }

    /** Makes a range durable. As with {@link DiskFile#sync}, never retry after a failure. */
    void sync(int from, int bytes) throws SyncFailedException;

    /** Unmaps the file. Any access to the buffer after this crashes the JVM. */
    void unmap();
}
