package io.tarry.store.log;

import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.log.format.PlacedFrame;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Appends complete frames that the local writer did not build, so that a follower's segments are identical to the
 * leader's. One thread owns it.
 */
public final class FrameCopier implements Closeable {
    private final MappedFileQueue segments;
    private final BufferedSink file;

    FrameCopier(MappedFileQueue segments, BufferedSink file) {
        this.segments = segments;
        this.file = file;
    }

    /** Builds the frame that follows a mark, with a single entry and an append time of 0. */
    public PlacedFrame build(LogMark after, long term, EntryKind kind, ByteBuffer body) {
        int entryBytes = Frame.entryBytes(body.remaining());
        ByteBuffer frame = ByteBuffer.allocate(Frame.HEADER_BYTES + entryBytes);
        Frame.putEntryHeader(frame, Frame.HEADER_BYTES, entryBytes, kind, 0, 0);
        frame.put(Frame.HEADER_BYTES + Frame.ENTRY_HEADER_BYTES, body, body.position(), body.remaining());
        Frame.seal(frame, frame.limit(), term, after.frameIndex() + 1, /* appendTimeMs= */ 0);
        return new PlacedFrame(fits(after.position(), frame) ? after.position() : nextSegment(after.position()), frame);
    }

    /**
     * Throws unless the frame's index, term and position allow it to follow the mark. It does not verify the checksum.
     */
    public void check(LogMark after, PlacedFrame frame) throws IOException {
        boolean follows = frame.index() == after.frameIndex() + 1
                && frame.term() >= after.term()
                && (frame.position() == after.position() || frame.position() == nextSegment(after.position()))
                && fits(frame.position(), frame.bytes());
        if (!follows) {
            throw new IOException(
                    "The leader's frame %s does not follow on from this log's end, %s".formatted(frame.end(), after));
        }
    }

    public void write(LogMark after, PlacedFrame frame) throws IOException {
        long end = frame.end().position();
        segments.allocateTo(end + Frame.PADDING_BYTES);
        if (frame.position() > after.position()) {
            file.write(after.position(), Frame.padding(frame.index()));
        }
        file.write(frame.position(), frame.bytes().duplicate());
        // If the room for a padding mark reaches into a new page, write zeros there so that the page is not a hole.
        if ((end - 1) / MappedFileQueue.PAGE_BYTES != (end + Frame.PADDING_BYTES - 1) / MappedFileQueue.PAGE_BYTES) {
            file.write(end, ByteBuffer.allocate(Frame.PADDING_BYTES));
        }
    }

    private boolean fits(long position, ByteBuffer frame) {
        return position + frame.limit() + Frame.PADDING_BYTES <= nextSegment(position);
    }

    private long nextSegment(long position) {
        return position - position % segments.fileBytes() + segments.fileBytes();
    }

    /** Closes the open file. The next write opens it again. */
    @Override
    public void close() throws IOException {
        file.close();
    }
}
