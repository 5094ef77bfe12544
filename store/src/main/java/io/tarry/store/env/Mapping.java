package io.tarry.store.env;

import java.io.SyncFailedException;
import java.nio.ByteBuffer;

/** A file's bytes in memory. */
public interface Mapping {
    /** Shared by all threads, so use absolute reads and writes only. */
    ByteBuffer buffer();

    /** As {@link DiskFile#sync}, for a range. */
    void sync(int from, int bytes) throws SyncFailedException;

    /** Touching the buffer afterwards crashes the JVM. */
    void unmap();
}
