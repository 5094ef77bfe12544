package io.tarry.store.log;

import static java.util.Objects.requireNonNull;

import io.tarry.store.env.Clock;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Writes frames at the end of the log. Owned by the writer thread.
 *
 * <p>For each piece of work: check {@link #positionAfter} against the allocated space, {@link #reserve}, then add the
 * entries. {@link #finishFrame} makes them all one frame.
 */
public final class LogAppender implements FrameBuilder {
    private final MappedFileQueue segments;
    private final Clock clock;
    private final long term;
    private long frameIndex;

    /** The end of the last whole frame. */
    private long end;

    /** The segment of the open frame, or null between frames. */
    private @Nullable MappedFile segment;

    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private int frameAt;
    private int writeAt;
    private int reservedEnd;
    private long appendTimeMs;
    private boolean flushRequired;
    private boolean sealed;

    /** Starts a new term after the mark. */
    LogAppender(MappedFileQueue segments, Clock clock, LogMark after) {
        this.segments = segments;
        this.clock = clock;
        this.term = after.term() + 1;
        this.frameIndex = after.frameIndex();
        this.end = after.position();
    }

    public long term() {
        return term;
    }

    /** The end of the last finished frame. */
    public long end() {
        return end;
    }

    /** The size of the open frame so far, or 0 if there is none. */
    public int openBytes() {
        return segment == null ? 0 : writeAt - frameAt;
    }

    /** Whether a frame is open and its segment lacks room for this many more bytes of entries. */
    public boolean mustFinishBefore(int entryBytes) {
        return segment != null && (long) writeAt + entryBytes + Frame.PADDING_BYTES > buffer.capacity();
    }

    /** How far the log must be allocated to take this many more bytes of entries. */
    public long positionAfter(int entryBytes) {
        long entriesStart =
                segment == null ? startOfFrame(entryBytes) + Frame.HEADER_BYTES : segment.startPosition() + writeAt;
        return entriesStart + entryBytes + Frame.PADDING_BYTES;
    }

    private long startOfFrame(int entryBytes) {
        long leftInSegment = segments.fileBytes() - end % segments.fileBytes();
        boolean fits = (long) Frame.HEADER_BYTES + entryBytes + Frame.PADDING_BYTES <= leftInSegment;
        return fits && !sealed ? end : end + leftInSegment;
    }

    /** How much of the current segment is used, or 0 once it is sealed. */
    public long segmentBytes() {
        return sealed ? 0 : end % segments.fileBytes();
    }

    /** Has the next frame start a new segment. No frame may be open. */
    public void seal() {
        sealed = true;
    }

    /** Allows this many more bytes of entries, in a new frame if none is open. */
    public void reserve(int entryBytes) {
        if (segment == null) {
            long start = startOfFrame(entryBytes);
            segment = segments.fileAt(start);
            buffer = segment.buffer();
            frameAt = segment.indexOf(start);
            writeAt = frameAt + Frame.HEADER_BYTES;
            appendTimeMs = clock.wallMs();
            flushRequired = false;
        }
        reservedEnd = writeAt + entryBytes;
    }

    public boolean isFlushRequired() {
        return flushRequired;
    }

    /** Closes the open frame. One with no entries is left out of the log, unless it has to be flushed. */
    public void finishFrame() {
        MappedFile written = requireNonNull(segment, "No frame is open");
        segment = null;
        int frameBytes = writeAt - frameAt;
        if (frameBytes == Frame.HEADER_BYTES && !flushRequired) {
            return;
        }
        frameIndex++;
        if (written.startPosition() > end) {
            padSegment();
            sealed = false;
        }
        buffer.putLong(frameAt + Frame.TERM_AT, term);
        buffer.putLong(frameAt + Frame.INDEX_AT, frameIndex);
        buffer.putLong(frameAt + Frame.APPEND_TIME_AT, appendTimeMs);
        buffer.putInt(frameAt + Frame.CHECKSUM_AT, Frame.checksum(buffer, frameAt, frameBytes));
        buffer.putInt(frameAt + Frame.LENGTH_AT, frameBytes);
        end = written.startPosition() + writeAt;
    }

    private void padSegment() {
        MappedFile full = segments.fileAt(end);
        int at = full.indexOf(end);
        full.buffer().putLong(at + Frame.PADDING_INDEX_AT, frameIndex).putInt(at + Frame.LENGTH_AT, Frame.PADDING_MARK);
    }

    @Override
    public long appendTimeMs() {
        return appendTimeMs;
    }

    @Override
    public long nextBodyPosition() {
        return requireNonNull(segment, "No frame is open").startPosition() + writeAt + Frame.ENTRY_HEADER_BYTES;
    }

    @Override
    public void add(EntryKind kind, int topic, int partition, ByteBuffer body) {
        copy(kind, topic, partition, body);
    }

    @Override
    public void addBatch(int topic, int partition, ByteBuffer batch, long baseOffset) {
        int bodyAt = copy(EntryKind.BATCH, topic, partition, batch);
        Batch.place(buffer, bodyAt, baseOffset, Frame.leaderEpoch(term));
    }

    @Override
    public void requireFlush() {
        flushRequired = true;
    }

    private int copy(EntryKind kind, int topic, int partition, ByteBuffer body) {
        int bodyBytes = body.remaining();
        int entryBytes = Frame.entryBytes(bodyBytes);
        if (entryBytes > reservedEnd - writeAt) {
            throw new IllegalStateException("A command wrote more than it reserved, with an entry of kind " + kind);
        }
        int bodyAt = writeAt + Frame.ENTRY_HEADER_BYTES;
        buffer.putInt(writeAt + Frame.ENTRY_LENGTH_AT, entryBytes)
                .put(writeAt + Frame.ENTRY_KIND_AT, kind.code())
                .putInt(writeAt + Frame.ENTRY_TOPIC_AT, topic)
                .putInt(writeAt + Frame.ENTRY_PARTITION_AT, partition)
                .put(bodyAt, body, body.position(), bodyBytes);
        writeAt += entryBytes;
        return bodyAt;
    }
}
