package io.tarry.store.log;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Where frames are built, and how they get into their segments. Owned by the writer thread. */
interface FrameSink extends Closeable {
    /**
     * Returns a buffer for the log from a frame's position on, with room for the frame and for a padding mark after it.
     *
     * @param writtenBytes how much of the frame is in the buffer that was returned last, and must stay
     * @throws IOException if the disk has no room, in which case the last buffer is as it was
     */
    ByteBuffer buffer(long framePosition, int writtenBytes, int frameBytes) throws IOException;

    /** Puts the first bytes of the last buffer in the log. After a failure it can be tried again. */
    void writeFrame(int frameBytes) throws IOException;

    /** Puts a few bytes in the log, within the room that the frame before has left. */
    void writePadding(long position, ByteBuffer mark) throws IOException;
}
