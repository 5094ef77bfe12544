package io.tarry.store.replica;

import io.tarry.store.codec.Checksum;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.FrameSegment;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.repair.SegmentCheck;
import java.nio.ByteBuffer;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Reads one file of a {@link LogCopy} from front to back, and verifies it a piece at a time. It can skip the start of the file if the receiver has
 * that already, and reads almost none of what it skips. It is valid until the copy is closed.
 */
public final class PartReader {
    /**
     * A receiver proves what it has by the checksum of this many last bytes. Every frame and batch has its term and its time, and every other file
     * ends with its own checksum, so two versions of a file differ within that distance.
     */
    public static final int TAIL_BYTES = 256 * 1024;

    private final ByteBuffer bytes;
    private final @Nullable LogSegment segment;
    private final long endPosition;

    /** Null if there is nothing left to verify. */
    private @Nullable SegmentCheck check;

    private int at;

    /** How much of the file is known to be content. Only the check finds where the frames of a segment end. */
    private int contentBytes;

    /** {@code segment} is null for a file that is not part of the log. */
    PartReader(ByteBuffer bytes, @Nullable LogSegment segment, long endPosition) {
        this.bytes = bytes;
        this.segment = segment;
        this.endPosition = endPosition;
        contentBytes = segment instanceof FrameSegment ? 0 : bytes.limit();
        check = segment == null ? null : new SegmentCheck(segment, endPosition);
    }

    /** Skips the content of an earlier copy of the file, if the file still starts with that. Call this before the first read. */
    public void skipIfUnchanged(int keptBytes, int tailChecksum) {
        int tailAt = Math.max(keptBytes - TAIL_BYTES, 0);
        if (keptBytes < Frame.PADDING_BYTES
                || keptBytes > bytes.limit()
                || Checksum.of(bytes, tailAt, keptBytes - tailAt) != tailChecksum) {
            return;
        }
        if (segment instanceof FrameSegment frames) {
            skipFrames(frames, keptBytes);
        } else if (keptBytes == bytes.limit()) {
            at = keptBytes;
            check = null;
        }
    }

    private void skipFrames(FrameSegment frames, int keptBytes) {
        long position = frames.startPosition() + keptBytes;
        if (position == endPosition
                || (position < endPosition && SegmentCheck.intactAt(frames.file(), position) != null)) {
            check = new SegmentCheck(frames, position, endPosition);
        } else if (endPosition > frames.endPosition()
                && bytes.getInt(keptBytes - Frame.PADDING_BYTES) == Frame.PADDING_MARK) {
            check = null;
        } else {
            return;
        }
        at = keptBytes;
        contentBytes = keptBytes;
    }

    /** Returns where in the file the next piece starts. */
    public int at() {
        return at;
    }

    /** Returns the next piece, which is empty after the last. A packed file is known to be intact only once that has been returned. */
    public ByteBuffer next(int maxBytes) throws DamagedFileException {
        if (check != null && segment instanceof FrameSegment) {
            contentBytes += (int) check.advance((long) at + maxBytes - contentBytes);
        } else if (check != null) {
            var unused = check.advance(at == contentBytes ? Long.MAX_VALUE : maxBytes);
        }
        ByteBuffer piece = bytes.slice(at, Math.min(contentBytes - at, maxBytes));
        at += piece.limit();
        return piece;
    }

    /** Returns the position of the file's segment in the log, or empty if the file is not part of the log. */
    public OptionalLong segmentStart() {
        return segment == null ? OptionalLong.empty() : OptionalLong.of(segment.startPosition());
    }
}
