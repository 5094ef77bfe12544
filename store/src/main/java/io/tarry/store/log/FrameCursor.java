package io.tarry.store.log;

import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.log.format.PlacedFrame;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds frames by their index. The frame after the last one returned is found directly. Any other frame is found by
 * scanning from the committed end or from the start of its segment, so the log needs no index of frames.
 *
 * <p>One thread at a time may use a cursor, and the log must not be truncated meanwhile.
 */
public final class FrameCursor {
    private final CommitLog log;
    private final Supplier<LogMark> committed;
    private LogMark last = LogMark.START;

    public FrameCursor(CommitLog log, Supplier<LogMark> committed) {
        this.log = log;
        this.committed = committed;
    }

    /**
     * Returns an appended frame, or null if cleaning has rewritten its segment. The frame is valid until the lease is
     * closed.
     */
    public @Nullable PlacedFrame frame(long index, MappingLease lease) {
        LogMark at = startFor(index, lease);
        while (at != null) {
            PlacedFrame next = after(at, lease);
            // The index can jump, because a repair replaces several damaged frames with one.
            if (next == null || next.index() > index) {
                return null;
            }
            at = next.end();
            if (next.index() == index) {
                last = at;
                return next;
            }
        }
        return null;
    }

    private @Nullable LogMark startFor(long index, MappingLease lease) {
        if (last.frameIndex() == index - 1) {
            return last;
        }
        LogMark known = committed.get();
        if (known.frameIndex() < index) {
            return known;
        }
        int segmentBytes = log.files().fileBytes();
        for (long start = known.position() - known.position() % segmentBytes; start >= 0; start -= segmentBytes) {
            MappedFile segment = retained(start, lease);
            if (segment == null) {
                return null;
            }
            long firstIndex = segment.buffer().getLong(Frame.INDEX_AT);
            if (firstIndex <= index) {
                return last.position() > start && last.frameIndex() < index
                        ? last
                        : new LogMark(start, firstIndex - 1, 0);
            }
        }
        return null;
    }

    private @Nullable PlacedFrame after(LogMark mark, MappingLease lease) {
        MappedFile segment = retained(mark.position(), lease);
        int segmentBytes = log.files().fileBytes();
        long position = mark.position();
        if (segment == null || lengthAt(segment, position) == Frame.PADDING_MARK) {
            position += segmentBytes - position % segmentBytes;
            segment = retained(position, lease);
        }
        int length = segment == null ? 0 : lengthAt(segment, position);
        if (segment == null || length < Frame.HEADER_BYTES || length > segment.endPosition() - position) {
            return null;
        }
        return new PlacedFrame(position, segment.buffer().slice(segment.indexOf(position), length));
    }

    private static int lengthAt(MappedFile segment, long position) {
        return segment.buffer().getInt(segment.indexOf(position) + Frame.LENGTH_AT);
    }

    private @Nullable MappedFile retained(long position, MappingLease lease) {
        MappedFile segment = log.files().find(position);
        return segment != null && lease.retain(segment) ? segment : null;
    }
}
