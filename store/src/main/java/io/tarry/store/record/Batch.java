package io.tarry.store.record;

import io.tarry.store.codec.Checksum;
import java.nio.ByteBuffer;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.RecordBatch;

/**
 * The header of a Kafka record batch of magic 2.
 *
 * <pre>
 * 0            8        12            16      17    21           23                27              35
 * | baseOffset | length | leaderEpoch | magic | crc | attributes | lastOffsetDelta | baseTimestamp | maxTimestamp
 * 43           51              53             57      61
 * | producerId | producerEpoch | baseSequence | count | records ...
 * </pre>
 *
 * The length counts the bytes after itself, and the CRC covers the bytes after itself.
 */
public final class Batch {
    public static final int HEADER_BYTES = 61;
    public static final byte MAGIC = RecordBatch.MAGIC_VALUE_V2;

    private static final int BASE_OFFSET_AT = 0;
    private static final int LENGTH_AT = 8;
    private static final int LEADER_EPOCH_AT = 12;
    private static final int MAGIC_AT = 16;
    private static final int CRC_AT = 17;
    private static final int ATTRIBUTES_AT = 21;
    private static final int LAST_OFFSET_DELTA_AT = 23;
    private static final int BASE_TIMESTAMP_AT = 27;
    private static final int MAX_TIMESTAMP_AT = 35;
    private static final int PRODUCER_ID_AT = 43;
    private static final int PRODUCER_EPOCH_AT = 51;
    private static final int BASE_SEQUENCE_AT = 53;
    private static final int COUNT_AT = 57;

    /**
     * The size of the header up to and including the magic byte. All versions of Kafka's batch format have the magic at
     * this position.
     */
    public static final int PREFIX_BYTES = MAGIC_AT + 1;

    private static final int CODEC_MASK = 0x07;
    private static final int LOG_APPEND_TIME_FLAG = 0x08;
    private static final int TRANSACTIONAL_FLAG = 0x10;
    private static final int CONTROL_FLAG = 0x20;

    private static final int DELETE_HORIZON_FLAG = 0x40;

    private Batch() {}

    public static long baseOffset(ByteBuffer buffer, int at) {
        return buffer.getLong(at + BASE_OFFSET_AT);
    }

    public static int lastOffsetDelta(ByteBuffer buffer, int at) {
        return buffer.getInt(at + LAST_OFFSET_DELTA_AT);
    }

    public static long lastOffset(ByteBuffer buffer, int at) {
        return baseOffset(buffer, at) + lastOffsetDelta(buffer, at);
    }

    /** The size of the whole batch according to its length field. */
    public static long declaredBytes(ByteBuffer buffer, int at) {
        return (long) LEADER_EPOCH_AT + buffer.getInt(at + LENGTH_AT);
    }

    public static int leaderEpoch(ByteBuffer buffer, int at) {
        return buffer.getInt(at + LEADER_EPOCH_AT);
    }

    public static byte magic(ByteBuffer buffer, int at) {
        return buffer.get(at + MAGIC_AT);
    }

    /** Throws {@link InvalidRecordException} if the codec is unknown. */
    public static CompressionType codec(ByteBuffer buffer, int at) {
        int id = attributes(buffer, at) & CODEC_MASK;
        if (id > CompressionType.ZSTD.id) {
            throw new InvalidRecordException(
                    "The batch names compression codec " + id + ". Use none, gzip, snappy, lz4 or zstd.");
        }
        return CompressionType.forId(id);
    }

    public static boolean hasLogAppendTime(ByteBuffer buffer, int at) {
        return (attributes(buffer, at) & LOG_APPEND_TIME_FLAG) != 0;
    }

    public static boolean isTransactional(ByteBuffer buffer, int at) {
        return (attributes(buffer, at) & TRANSACTIONAL_FLAG) != 0;
    }

    public static boolean isControl(ByteBuffer buffer, int at) {
        return (attributes(buffer, at) & CONTROL_FLAG) != 0;
    }

    /**
     * Whether compaction has replaced the base timestamp with the delete horizon, the time from which tombstones may be
     * removed.
     */
    public static boolean hasDeleteHorizon(ByteBuffer buffer, int at) {
        return (attributes(buffer, at) & DELETE_HORIZON_FLAG) != 0;
    }

    public static long baseTimestamp(ByteBuffer buffer, int at) {
        return buffer.getLong(at + BASE_TIMESTAMP_AT);
    }

    public static long maxTimestamp(ByteBuffer buffer, int at) {
        return buffer.getLong(at + MAX_TIMESTAMP_AT);
    }

    public static long producerId(ByteBuffer buffer, int at) {
        return buffer.getLong(at + PRODUCER_ID_AT);
    }

    public static short producerEpoch(ByteBuffer buffer, int at) {
        return buffer.getShort(at + PRODUCER_EPOCH_AT);
    }

    public static int baseSequence(ByteBuffer buffer, int at) {
        return buffer.getInt(at + BASE_SEQUENCE_AT);
    }

    public static int count(ByteBuffer buffer, int at) {
        return buffer.getInt(at + COUNT_AT);
    }

    /** Whether the CRC of a batch that fills the buffer is right. */
    public static boolean isIntact(ByteBuffer batch) {
        return batch.getInt(CRC_AT) == crc(batch);
    }

    /** Sets the base offset and the leader epoch. The CRC does not cover them, so it stays valid. */
    public static void assignOffsetAndEpoch(ByteBuffer buffer, int at, long baseOffset, int leaderEpoch) {
        buffer.putLong(at + BASE_OFFSET_AT, baseOffset).putInt(at + LEADER_EPOCH_AT, leaderEpoch);
    }

    /**
     * Sets the maximum timestamp and the timestamp type of a batch that fills the buffer. It recomputes the CRC if
     * either changed.
     */
    public static void stamp(ByteBuffer batch, TimestampType type, long maxTimestamp) {
        int before = attributes(batch, 0);
        int after =
                type == TimestampType.LOG_APPEND_TIME ? before | LOG_APPEND_TIME_FLAG : before & ~LOG_APPEND_TIME_FLAG;
        if (after != before || maxTimestamp != maxTimestamp(batch, 0)) {
            batch.putShort(ATTRIBUTES_AT, (short) after).putLong(MAX_TIMESTAMP_AT, maxTimestamp);
            batch.putInt(CRC_AT, crc(batch));
        }
    }

    /**
     * Updates a header that was copied from another batch, so that it describes the records that follow it in this
     * buffer.
     */
    static void describeRecords(
            ByteBuffer batch,
            CompressionType codec,
            int count,
            long baseTimestamp,
            long maxTimestamp,
            boolean hasDeleteHorizon) {
        int attributes = (attributes(batch, 0) & ~(CODEC_MASK | DELETE_HORIZON_FLAG))
                | codec.id
                | (hasDeleteHorizon ? DELETE_HORIZON_FLAG : 0);
        batch.putInt(LENGTH_AT, batch.limit() - LEADER_EPOCH_AT)
                .putShort(ATTRIBUTES_AT, (short) attributes)
                .putLong(BASE_TIMESTAMP_AT, baseTimestamp)
                .putLong(MAX_TIMESTAMP_AT, maxTimestamp)
                .putInt(COUNT_AT, count)
                .putInt(CRC_AT, crc(batch));
    }

    private static int attributes(ByteBuffer buffer, int at) {
        return buffer.getShort(at + ATTRIBUTES_AT);
    }

    private static int crc(ByteBuffer batch) {
        return Checksum.of(batch, ATTRIBUTES_AT, batch.limit() - ATTRIBUTES_AT);
    }
}
