package io.tarry.store.log;

import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogMark;
import java.nio.ByteBuffer;

/**
 * A cursor that reads the log frame by frame, and each frame entry by entry. The reader itself is the {@link Entry}
 * view of the current entry.
 */
public final class LogReader implements Entry {
    private final MappedFileQueue segments;
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    /** The log position of index 0 of the buffer. */
    private long bufferStart;

    private long nextPosition;
    private long frameIndex;
    private long term;
    private long appendTimeMs;
    private int frameEnd;
    private int entryAt;
    private int entryEnd;
    private int ordinal;
    private EntryKind kind = EntryKind.BATCH;

    LogReader(MappedFileQueue segments, LogMark from) {
        this.segments = segments;
        this.nextPosition = from.position();
        this.frameIndex = from.frameIndex();
        this.term = from.term();
    }

    static LogReader atSegment(MappedFileQueue segments, long startPosition) {
        MappedFile segment = segments.find(startPosition);
        long firstIndex = segment == null ? 0 : segment.buffer().getLong(Frame.INDEX_AT);
        return new LogReader(segments, new LogMark(startPosition, firstIndex - 1, 0));
    }

    /** The end of the current frame. */
    public LogMark mark() {
        return new LogMark(nextPosition, frameIndex, term);
    }

    /** The position of {@link #mark}. */
    public long position() {
        return nextPosition;
    }

    /** Moves to the next frame without verifying it. This process must have written or verified that frame already. */
    public void nextFrame() {
        long position = afterPadding();
        enter(segments.fileAt(position), position);
    }

    /**
     * Moves to the next frame, but reads it from a copy, which avoids page faults in the mapping. Call
     * {@link #leaveCopy} if the copy may change before the frame's last entry is read.
     */
    public void nextFrame(ByteBuffer copy, long endPosition) {
        bufferStart = endPosition - copy.getInt(Frame.LENGTH_AT);
        enterAt(copy, 0);
    }

    /** Switches from the copy of the frame to the mapped segment, and stays on the current entry. */
    public void leaveCopy() {
        MappedFile segment = segments.fileAt(bufferStart);
        int shift = segment.indexOf(bufferStart);
        buffer = segment.buffer();
        bufferStart = segment.startPosition();
        frameEnd += shift;
        entryAt += shift;
        entryEnd += shift;
    }

    /**
     * Moves to the next frame if it is complete, has the right checksum, and follows the current frame. Returns false
     * otherwise.
     */
    public boolean nextValidFrame() {
        long position = afterPadding();
        if (position >= segments.end()) {
            return false;
        }
        MappedFile segment = segments.fileAt(position);
        ByteBuffer bytes = segment.buffer();
        int at = segment.indexOf(position);
        int length = bytes.getInt(at + Frame.LENGTH_AT);
        boolean valid = length >= Frame.HEADER_BYTES
                && length <= bytes.capacity() - Frame.PADDING_BYTES - at
                && followsOn(bytes, at, length)
                && bytes.getLong(at + Frame.TERM_AT) >= term
                && bytes.getInt(at + Frame.CHECKSUM_AT) == Frame.checksum(bytes, at, length);
        if (valid) {
            enter(segment, position);
        }
        return valid;
    }

    /**
     * Whether a frame has the next index. A filler frame may skip indexes, because a repair gives it the index of the
     * last frame that it replaces.
     */
    private boolean followsOn(ByteBuffer bytes, int at, int length) {
        long index = bytes.getLong(at + Frame.INDEX_AT);
        return index == frameIndex + 1
                || (index > frameIndex
                        && length > Frame.HEADER_BYTES + Frame.ENTRY_KIND_AT
                        && bytes.get(at + Frame.HEADER_BYTES + Frame.ENTRY_KIND_AT) == EntryKind.FILLER.code());
    }

    /**
     * The position where the next frame should start: the end of the current frame or, after a padding mark, the next
     * segment.
     */
    public long afterPadding() {
        MappedFile segment = segments.find(nextPosition);
        if (segment == null) {
            return nextPosition;
        }
        int at = segment.indexOf(nextPosition);
        boolean padded = segment.buffer().getInt(at + Frame.LENGTH_AT) == Frame.PADDING_MARK
                && segment.buffer().getLong(at + Frame.PADDING_INDEX_AT) == frameIndex + 1;
        return padded ? segment.endPosition() : nextPosition;
    }

    private void enter(MappedFile segment, long position) {
        bufferStart = segment.startPosition();
        enterAt(segment.buffer(), segment.indexOf(position));
    }

    private void enterAt(ByteBuffer bytes, int at) {
        buffer = bytes;
        frameEnd = at + buffer.getInt(at + Frame.LENGTH_AT);
        term = buffer.getLong(at + Frame.TERM_AT);
        frameIndex = buffer.getLong(at + Frame.INDEX_AT);
        appendTimeMs = buffer.getLong(at + Frame.APPEND_TIME_AT);
        nextPosition = bufferStart + frameEnd;
        entryEnd = at + Frame.HEADER_BYTES;
        ordinal = -1;
    }

    /** Moves to the frame's next entry, if it has one. */
    public boolean nextEntry() {
        if (entryEnd == frameEnd) {
            return false;
        }
        entryAt = entryEnd;
        entryEnd = entryAt + buffer.getInt(entryAt + Frame.ENTRY_LENGTH_AT);
        kind = EntryKind.of(buffer.get(entryAt + Frame.ENTRY_KIND_AT));
        ordinal++;
        return true;
    }

    @Override
    public EntryKind kind() {
        return kind;
    }

    @Override
    public int topic() {
        return buffer.getInt(entryAt + Frame.ENTRY_TOPIC_AT);
    }

    @Override
    public int partition() {
        return buffer.getInt(entryAt + Frame.ENTRY_PARTITION_AT);
    }

    @Override
    public long frameIndex() {
        return frameIndex;
    }

    @Override
    public int ordinal() {
        return ordinal;
    }

    @Override
    public long term() {
        return term;
    }

    @Override
    public long appendTimeMs() {
        return appendTimeMs;
    }

    @Override
    public long bodyPosition() {
        return bufferStart + bodyAt();
    }

    @Override
    public int bodyBytes() {
        return entryEnd - bodyAt();
    }

    @Override
    public ByteBuffer buffer() {
        return buffer;
    }

    @Override
    public int bodyAt() {
        return entryAt + Frame.ENTRY_HEADER_BYTES;
    }
}
