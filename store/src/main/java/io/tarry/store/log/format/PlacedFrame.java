package io.tarry.store.log.format;

import java.nio.ByteBuffer;

/**
 * A frame and its log position, which is the same on every node of a cluster.
 *
 * @param bytes the frame, from index 0 to the buffer's limit
 */
public record PlacedFrame(long position, ByteBuffer bytes) {
    public long index() {
        return bytes.getLong(Frame.INDEX_AT);
    }

    public long term() {
        return bytes.getLong(Frame.TERM_AT);
    }

    public LogMark end() {
        return new LogMark(position + bytes.limit(), index(), term());
    }

    /** Whether the frame's length and checksum are right. Check this before trusting any other field. */
    public boolean isIntact() {
        return bytes.limit() >= Frame.HEADER_BYTES
                && bytes.getInt(Frame.LENGTH_AT) == bytes.limit()
                && bytes.getInt(Frame.CHECKSUM_AT) == Frame.checksum(bytes, 0, bytes.limit());
    }
}
