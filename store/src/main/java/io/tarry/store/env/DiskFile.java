package io.tarry.store.env;

import java.io.Closeable;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;

/** An open file. Writes survive a power cut only after {@link #sync}. */
public interface DiskFile extends Closeable {
    long size() throws IOException;

    /** Truncates the file, or extends it with a hole that reads as zeros and has no disk blocks. */
    void resize(long bytes) throws IOException;

    /** Fills the buffer, or throws {@link java.io.EOFException}. */
    void read(ByteBuffer target, long position) throws IOException;

    /** Writes the whole buffer. */
    void write(ByteBuffer source, long position) throws IOException;

    /**
     * Makes the file's content durable. Never retry after a failure: the kernel may have dropped the dirty pages, and
     * would report success for a second attempt.
     */
    void sync() throws SyncFailedException;

    /** Maps the start of the file for reading and writing. The mapping stays valid after {@link #close}. */
    FileMapping map(int bytes) throws IOException;
}
