package io.tarry.store.log;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Provides the buffer in which a frame is built, and writes the finished frame to its segment. Owned by the writer
 * thread.
 */
interface FrameSink extends Closeable {
    /**
     * Returns a buffer whose index 0 corresponds to the frame's position, with room for the frame and for a padding
     * mark after it.
     *
     * @param writtenBytes how much of the frame is already in the previously returned buffer. Those bytes are
     *     preserved.
     * @throws IOException if the disk is full, in which case the previous buffer is unchanged
     */
    ByteBuffer buffer(long framePosition, int writtenBytes, int frameBytes) throws IOException;

    /** Writes the first {@code frameBytes} of the current buffer to the log. It can be retried after a failure. */
    void writeFrame(int frameBytes) throws IOException;

    /** Writes a padding mark, in the room that the previous frame left for it. */
    void writePadding(long position, ByteBuffer mark) throws IOException;
}
