package io.tarry.store.repair;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import io.tarry.store.log.FrameSegment;
import io.tarry.store.log.format.EntryScan;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.log.format.PlacedFrame;
import io.tarry.store.log.format.StoredEntry;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Verifies the checksums of one segment of an open log, a little at a time. The caller must retain the segment's files
 * during each call.
 */
public final class SegmentCheck {
    private static final long UNKNOWN = -1;

    private final LogSegment segment;
    private final long endPosition;
    private final @Nullable EntryScan packedEntries;
    private long position;
    private long lastIndex = UNKNOWN;
    private boolean finished;

    /** Checks the segment up to {@code committedEnd}, because later frames may still change. */
    public SegmentCheck(LogSegment segment, long committedEnd) {
        this(segment, segment.startPosition(), committedEnd);
    }

    /** Like the other constructor. In a segment that is not packed, the check begins with the frame at {@code fromPosition}. */
    public SegmentCheck(LogSegment segment, long fromPosition, long committedEnd) {
        this.segment = segment;
        this.position = fromPosition;
        this.endPosition = Math.min(segment.endPosition(), committedEnd);
        this.packedEntries = segment instanceof FrameSegment ? null : segment.scan();
    }

    LogSegment segment() {
        return segment;
    }

    /** Returns where the next frame starts. After a failure in a segment that is not packed, that is the damaged frame. */
    long position() {
        return position;
    }

    boolean isFinished() {
        return finished;
    }

    /**
     * Verifies about this many more bytes, and returns how many it has read. After a damaged frame has been repaired, the
     * check can go on from that frame.
     */
    public long advance(long maxBytes) throws DamagedFileException {
        long bytes = 0;
        while (!finished && bytes < maxBytes) {
            bytes += packedEntries == null ? nextFrame((FrameSegment) segment) : nextEntry(packedEntries);
        }
        return bytes;
    }

    private int nextEntry(EntryScan entries) throws DamagedFileException {
        StoredEntry entry = entries.next();
        finished = entry == null;
        return entry == null ? 0 : Frame.entryBytes(entry.bodyBytes());
    }

    private int nextFrame(FrameSegment frames) throws DamagedFileException {
        if (position >= endPosition) {
            finished = true;
            return 0;
        }
        ByteBuffer bytes = intactAt(frames.file(), position);
        boolean isPadding = bytes != null && bytes.limit() == Frame.PADDING_BYTES;
        if (bytes == null
                || (isPadding && lastIndex != UNKNOWN && bytes.getLong(Frame.PADDING_INDEX_AT) != lastIndex + 1)) {
            throw frames.damageAt(position);
        }
        if (isPadding) {
            position = segment.endPosition();
        } else {
            lastIndex = bytes.getLong(Frame.INDEX_AT);
            position += bytes.limit();
        }
        return bytes.limit();
    }

    /** Returns the intact frame or the padding mark that starts at a position, or null if there is neither. */
    public static @Nullable ByteBuffer intactAt(MappedFile file, long position) {
        int at = file.indexOf(position);
        int room = file.buffer().capacity() - Frame.PADDING_BYTES - at;
        int length = room < 0 ? 0 : file.buffer().getInt(at + Frame.LENGTH_AT);
        if (length == Frame.PADDING_MARK) {
            return file.buffer().slice(at, Frame.PADDING_BYTES);
        }
        if (length < Frame.HEADER_BYTES || length > room) {
            return null;
        }
        ByteBuffer frame = file.buffer().slice(at, length);
        return new PlacedFrame(position, frame).isIntact() ? frame : null;
    }
}
