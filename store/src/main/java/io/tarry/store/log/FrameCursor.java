package io.tarry.store.log;

import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.log.format.PlacedFrame;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds frames by their index. The next one costs nothing, and any other a walk from the committed end or from the
 * start of its segment, so the log needs no index of frames. One thread at a time may use it, while the log is not cut.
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
     * Returns a frame that has been appended, valid until the lease is closed, or null if cleaning has rewritten it.
     */
    public @Nullable PlacedFrame frame(long index, MappingLease lease) {
        LogMark at = startFor(index, lease);
        while (at != null) {
            PlacedFrame next = after(at, lease);
            if (next == null || next.index() > index) { // A repair leaves one frame in the place of several.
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
