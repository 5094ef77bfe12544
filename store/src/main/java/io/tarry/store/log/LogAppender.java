package io.tarry.store.log;

import io.tarry.store.env.Clock;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.record.Batch;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Writes frames at the end of the log. Owned by the writer thread.
 *
 * <p>For each piece of work: check {@link #positionAfter} against the allocated space, {@link #reserve}, then add the
 * entries. {@link #finishFrame} makes them all one frame, and {@link #writeFrame} puts that in the log.
 */
public final class LogAppender implements FrameBuilder {
    private static final long NONE = -1;

    private final int segmentBytes;
    private final FrameSink sink;
    private final Clock clock;
    private long term;
    private long frameIndex;
    /** The end of the last finished frame. */
    private long end;

    private boolean sealed;
    private boolean holdsLastFrame;

    // The open frame, which starts its buffer.
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private long framePosition;
    private int openBytes;
    private int reservedBytes;
    private long appendTimeMs;
    private boolean flushRequired;
    private boolean commandHasChanges;

    // What is finished, and not yet written.
    private long paddingPosition = NONE;
    private int unwrittenBytes;

    /** Starts a new term after the mark. */
    LogAppender(int segmentBytes, FrameSink sink, Clock clock, LogMark after) {
        this.segmentBytes = segmentBytes;
        this.sink = sink;
        this.clock = clock;
        this.term = after.term() + 1;
        this.frameIndex = after.frameIndex();
        this.end = after.position();
    }

    /** Goes on, in its term, after a frame that came into the log by another way. No frame may be open. */
    public void continueAfter(LogMark mark) {
        term = mark.term();
        frameIndex = mark.frameIndex();
        end = mark.position();
        holdsLastFrame = false;
    }

    /** The end of the last finished frame. */
    public LogMark mark() {
        return new LogMark(end, frameIndex, term);
    }

    /** The position of {@link #mark}. */
    public long end() {
        return end;
    }

    /** The size of the open frame so far, or 0 if there is none. */
    public int openBytes() {
        return openBytes;
    }

    /** Whether a frame is open and its segment lacks room for this many more bytes of entries. */
    public boolean mustFinishBefore(int entryBytes) {
        return openBytes > 0 && (long) openBytes + entryBytes + Frame.PADDING_BYTES > leftInSegment(framePosition);
    }

    /** How far the log must be allocated to take this many more bytes of entries. */
    public long positionAfter(int entryBytes) {
        long entriesStart = openBytes == 0 ? startOfFrame(entryBytes) + Frame.HEADER_BYTES : framePosition + openBytes;
        return entriesStart + entryBytes + Frame.PADDING_BYTES;
    }

    private long startOfFrame(int entryBytes) {
        boolean fits = (long) Frame.HEADER_BYTES + entryBytes + Frame.PADDING_BYTES <= leftInSegment(end);
        return fits && !sealed ? end : end + leftInSegment(end);
    }

    private long leftInSegment(long position) {
        return segmentBytes - position % segmentBytes;
    }

    /** How much of the current segment is used, or 0 once it is sealed. */
    public long segmentBytes() {
        return sealed ? 0 : end % segmentBytes;
    }

    /** Has the next frame start a new segment. No frame may be open. */
    public void seal() {
        sealed = true;
    }

    /** Allows this many more bytes of entries, in a new frame if none is open. Throws if the disk has no room. */
    public void reserve(int entryBytes) throws IOException {
        if (openBytes == 0) {
            framePosition = startOfFrame(entryBytes);
            appendTimeMs = clock.wallMs();
            flushRequired = false;
            holdsLastFrame = false;
        }
        reservedBytes = Math.max(openBytes, Frame.HEADER_BYTES) + entryBytes;
        buffer = sink.buffer(framePosition, openBytes, reservedBytes);
        openBytes = Math.max(openBytes, Frame.HEADER_BYTES);
        commandHasChanges = false;
    }

    @Override
    public void beginChanges() {
        commandHasChanges = true;
    }

    /** Whether an entry has been added, or a change announced, since the last {@link #reserve}. */
    public boolean commandHasChanges() {
        return commandHasChanges;
    }

    /** A frame at the start of a buffer, if it is the last, and no other has been begun since. */
    public @Nullable ByteBuffer copyOf(long index) {
        return index == frameIndex && holdsLastFrame ? buffer : null;
    }

    public boolean isFlushRequired() {
        return flushRequired;
    }

    /** Closes the open frame. One with no entries is left out of the log, unless it has to be flushed. */
    public void finishFrame() {
        int frameBytes = openBytes;
        openBytes = 0;
        if (frameBytes == Frame.HEADER_BYTES && !flushRequired) {
            return;
        }
        Frame.seal(buffer, frameBytes, term, ++frameIndex, appendTimeMs);
        paddingPosition = framePosition > end ? end : NONE;
        unwrittenBytes = frameBytes;
        end = framePosition + frameBytes;
        holdsLastFrame = true;
        sealed = false;
    }

    /** Puts the finished frame in the log, if it is not there yet. It must succeed before the next frame is begun. */
    public void writeFrame() throws IOException {
        if (paddingPosition != NONE) {
            sink.writePadding(paddingPosition, Frame.padding(frameIndex));
            paddingPosition = NONE;
        }
        if (unwrittenBytes > 0) {
            sink.writeFrame(unwrittenBytes);
            unwrittenBytes = 0;
        }
    }

    @Override
    public long appendTimeMs() {
        return appendTimeMs;
    }

    @Override
    public long nextBodyPosition() {
        return framePosition + openBytes + Frame.ENTRY_HEADER_BYTES;
    }

    @Override
    public void add(EntryKind kind, int topic, int partition, ByteBuffer body) {
        copy(kind, topic, partition, body);
    }

    @Override
    public void addBatch(int topic, int partition, ByteBuffer batch, long baseOffset) {
        Batch.assignOffsetAndEpoch(
                buffer, copy(EntryKind.BATCH, topic, partition, batch), baseOffset, Frame.leaderEpoch(term));
    }

    @Override
    public void requireFlush() {
        flushRequired = true;
    }

    /** Returns where the body is in the buffer. */
    private int copy(EntryKind kind, int topic, int partition, ByteBuffer body) {
        int entryBytes = Frame.entryBytes(body.remaining());
        if (entryBytes > reservedBytes - openBytes) {
            throw new IllegalStateException("A command wrote more than it reserved, with an entry of kind " + kind);
        }
        int bodyAt = openBytes + Frame.ENTRY_HEADER_BYTES;
        Frame.putEntryHeader(buffer, openBytes, entryBytes, kind, topic, partition);
        buffer.put(bodyAt, body, body.position(), body.remaining());
        openBytes += entryBytes;
        commandHasChanges = true;
        return bodyAt;
    }
}
