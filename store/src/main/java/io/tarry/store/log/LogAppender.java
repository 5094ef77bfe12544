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
 * Builds frames and writes them at the end of the log. Owned by the writer thread.
 *
 * <p>For each command, check {@link #positionAfter} against the allocated space, call {@link #reserve}, and then add
 * the entries. {@link #finishFrame} closes the frame with the entries of all those commands, and {@link #writeFrame}
 * writes it to the log.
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
    private boolean bufferHasLastFrame;

    // The frame that is being built. It starts at index 0 of the buffer.
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private long framePosition;
    private int openBytes;
    private int reservedBytes;
    private long appendTimeMs;
    private boolean flushRequired;
    private boolean commandHasChanges;

    // The padding mark and the frame that are finished but not yet written.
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

    /** Continues after a frame that this appender did not write, in that frame's term. No frame may be open. */
    public void continueAfter(LogMark mark) {
        term = mark.term();
        frameIndex = mark.frameIndex();
        end = mark.position();
        bufferHasLastFrame = false;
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

    /** The position up to which the log must be allocated before this many more bytes of entries can be added. */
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

    /** How many bytes of the current segment are used, or 0 if it is sealed. */
    public long segmentBytes() {
        return sealed ? 0 : end % segmentBytes;
    }

    /** Makes the next frame start a new segment. No frame may be open. */
    public void seal() {
        sealed = true;
    }

    /**
     * Reserves room for this many more bytes of entries, and opens a frame if none is open. Throws if the disk is full.
     */
    public void reserve(int entryBytes) throws IOException {
        if (openBytes == 0) {
            framePosition = startOfFrame(entryBytes);
            appendTimeMs = clock.wallMs();
            flushRequired = false;
            bufferHasLastFrame = false;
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

    /** Whether an entry has been added, or {@link #beginChanges} called, since the last {@link #reserve}. */
    public boolean commandHasChanges() {
        return commandHasChanges;
    }

    /**
     * Returns the buffer that still has the frame with this index at its start. Returns null unless that is the last
     * finished frame and no other frame has been opened since.
     */
    public @Nullable ByteBuffer copyOf(long index) {
        return index == frameIndex && bufferHasLastFrame ? buffer : null;
    }

    public boolean isFlushRequired() {
        return flushRequired;
    }

    /** Closes the open frame. A frame with no entries is discarded, unless it requires a flush. */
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
        bufferHasLastFrame = true;
        sealed = false;
    }

    /**
     * Writes the finished frame to the log, unless it is already there. This must succeed before the next frame is
     * opened.
     */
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

    /** Adds an entry to the open frame, and returns the index of its body in the buffer. */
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
