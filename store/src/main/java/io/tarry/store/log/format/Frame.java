package io.tarry.store.log.format;

import io.tarry.store.codec.Checksum;
import java.nio.ByteBuffer;

/**
 * The layout of a frame, the unit of atomicity. A frame never spans two segments.
 *
 * <pre>
 * frame    0        4          8      16      24             32
 *          | length | checksum | term | index | appendTimeMs | entries ...
 *
 * entry    0        4      5       9           13
 *          | length | kind | topic | partition | body ...
 *
 * padding  0        4
 *          | -1     | index of the next frame (8 bytes) | unused up to the end of the segment
 * </pre>
 *
 * Lengths include their own header. The checksum covers everything after itself. Indexes count up by one from 1.
 */
public final class Frame {
    public static final int HEADER_BYTES = 32;
    public static final int ENTRY_HEADER_BYTES = 13;

    public static final int LENGTH_AT = 0;
    public static final int CHECKSUM_AT = 4;
    public static final int TERM_AT = 8;
    public static final int INDEX_AT = 16;
    public static final int APPEND_TIME_AT = 24;

    public static final int ENTRY_LENGTH_AT = 0;
    public static final int ENTRY_KIND_AT = 4;
    public static final int ENTRY_TOPIC_AT = 5;
    public static final int ENTRY_PARTITION_AT = 9;

    public static final int PADDING_MARK = -1;
    public static final int PADDING_INDEX_AT = 4;

    /** The size of a padding mark. Every frame leaves this much of its segment free, so that the mark always fits. */
    public static final int PADDING_BYTES = 12;

    private Frame() {}

    /** The room that an entry takes in a frame. */
    public static int entryBytes(int bodyBytes) {
        return ENTRY_HEADER_BYTES + bodyBytes;
    }

    /** The leader epoch that clients see during a term. Terms start at 1, and Kafka's epochs at 0. */
    public static int leaderEpoch(long term) {
        return Math.toIntExact(term - 1);
    }

    /** Fills in the header, including the checksum, of the frame that starts at index 0 of the buffer. */
    public static void seal(ByteBuffer frame, int frameBytes, long term, long index, long appendTimeMs) {
        frame.putLong(TERM_AT, term).putLong(INDEX_AT, index).putLong(APPEND_TIME_AT, appendTimeMs);
        frame.putInt(CHECKSUM_AT, checksum(frame, 0, frameBytes)).putInt(LENGTH_AT, frameBytes);
    }

    public static void putEntryHeader(
            ByteBuffer frame, int at, int entryBytes, EntryKind kind, int topic, int partition) {
        frame.putInt(at + ENTRY_LENGTH_AT, entryBytes)
                .put(at + ENTRY_KIND_AT, kind.code())
                .putInt(at + ENTRY_TOPIC_AT, topic)
                .putInt(at + ENTRY_PARTITION_AT, partition);
    }

    public static ByteBuffer padding(long nextIndex) {
        return ByteBuffer.allocate(PADDING_BYTES)
                .putInt(LENGTH_AT, PADDING_MARK)
                .putLong(PADDING_INDEX_AT, nextIndex);
    }

    public static int checksum(ByteBuffer segment, int frameAt, int frameBytes) {
        return Checksum.of(segment, frameAt + TERM_AT, frameBytes - TERM_AT);
    }
}
