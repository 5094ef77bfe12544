package io.tarry.store.log;

import io.tarry.store.file.DamagedFileException;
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
     * Returns a frame that has been appended, after verifying its checksum. It is valid until the lease is closed.
     *
     * @return null if cleaning has rewritten the frame
     * @throws DamagedFileException if the frame is damaged, or one on the way to it is
     */
    public @Nullable PlacedFrame frame(long index, MappingLease lease) throws DamagedFileException {
        LogMark at = startFor(index, lease);
        while (at != null) {
            PlacedFrame next = after(at, lease);
            if (next == null) {
                return null;
            }
            // Frames that are merely passed are not verified, unless their index looks wrong.
            boolean isPassed = next.index() == at.frameIndex() + 1 && next.index() < index;
            if (!isPassed && !next.isIntact()) {
                throw log.damageAt(next.position());
            }
            if (next.index() > index) { // Cleaning or a repair has removed the frame.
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

    private @Nullable LogMark startFor(long index, MappingLease lease) throws DamagedFileException {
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
            // A damaged index would make the wanted frame look as if it had been cleaned.
            PlacedFrame first = frameAt(segment, start);
            if (!first.isIntact()) {
                throw log.damageAt(start);
            }
            long firstIndex = first.index();
            if (firstIndex <= index) {
                return last.position() > start && last.frameIndex() < index
                        ? last
                        : new LogMark(start, firstIndex - 1, 0);
            }
        }
        return null;
    }

    private @Nullable PlacedFrame after(LogMark mark, MappingLease lease) throws DamagedFileException {
        MappedFile segment = retained(mark.position(), lease);
        int segmentBytes = log.files().fileBytes();
        long position = mark.position();
        if (segment == null || lengthAt(segment, position) == Frame.PADDING_MARK) {
            position += segmentBytes - position % segmentBytes;
            segment = retained(position, lease);
        }
        return segment == null ? null : frameAt(segment, position);
    }

    private PlacedFrame frameAt(MappedFile segment, long position) throws DamagedFileException {
        int length = lengthAt(segment, position);
        if (length < Frame.HEADER_BYTES || length > segment.endPosition() - position - Frame.PADDING_BYTES) {
            throw log.damageAt(position);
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
