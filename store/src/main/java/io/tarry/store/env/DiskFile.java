package io.tarry.store.env;

import java.io.Closeable;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;

/** An open file. Writes survive a power cut only after {@link #sync}. */
public interface DiskFile extends Closeable {
    long size() throws IOException;

    /** Cuts the file, or extends it with a hole that reads as zeros and has no disk blocks. */
    void resize(long bytes) throws IOException;

    /** Fills the buffer, or throws {@link java.io.EOFException}. */
    void read(ByteBuffer target, long position) throws IOException;

    /** Writes the whole buffer. */
    void write(ByteBuffer source, long position) throws IOException;

    /** A failure is final: the kernel may have dropped the pages, and would report success to a second try. */
    void sync() throws SyncFailedException;

    /** Maps the start of the file for reading and writing. The mapping outlives {@link #close}. */
    FileMapping map(int bytes) throws IOException;
}
