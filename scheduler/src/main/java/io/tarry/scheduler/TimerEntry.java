package io.tarry.scheduler;

import io.tarry.scheduler.header.DelayedContent;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import org.apache.kafka.common.record.internal.CompressionType;

/**
 * The body of a {@link EntryKind#TIMER} entry: a held record, and where it will go.
 *
 * <pre>
 * 0        8          12      20          28      32          36      37            39
 * | offset | checksum | dueMs | timestamp | topic | partition | codec | extrasBytes | extras | content
 * </pre>
 *
 * The checksum covers what follows it, because a timer is read long after its frame was checked. The timestamp and the
 * codec are the producer's. Extras are room for further fields, which a reader skips. The content is the record's key,
 * value and headers in Kafka's encoding, uncompressed.
 */
public record TimerEntry(ByteBuffer body) {
    static final int FIXED_BYTES = 39;

    private static final int OFFSET_AT = 0;
    private static final int CHECKSUM_AT = 8;
    private static final int DUE_AT = 12;
    private static final int TIMESTAMP_AT = 20;
    private static final int TOPIC_AT = 28;
    private static final int PARTITION_AT = 32;
    private static final int CODEC_AT = 36;
    private static final int EXTRAS_BYTES_AT = 37;

    /** Leaves the offset to the writer. */
    static void write(
            Encoder out,
            long dueMs,
            long timestamp,
            int topic,
            int partition,
            CompressionType codec,
            RecordCursor record) {
        int at = out.size();
        out.putLong(0).putInt(0).putLong(dueMs).putLong(timestamp).putInt(topic).putInt(partition);
        out.putByte(codec.id).putShort((short) 0);
        DelayedContent.writeHeld(record, out);
        out.backing().putInt(at + CHECKSUM_AT, Checksum.of(out.backing(), at + DUE_AT, out.size() - at - DUE_AT));
    }

    static long offset(Entry entry) {
        return entry.buffer().getLong(entry.bodyAt() + OFFSET_AT);
    }

    static Timer timer(Entry entry) {
        long dueMs = entry.buffer().getLong(entry.bodyAt() + DUE_AT);
        return new Timer(dueMs, entry.frameIndex(), entry.ordinal(), entry.bodyPosition(), entry.bodyBytes());
    }

    boolean isIntact() {
        return body.getInt(CHECKSUM_AT) == Checksum.of(body, DUE_AT, body.limit() - DUE_AT);
    }

    public long dueMs() {
        return body.getLong(DUE_AT);
    }

    public long timestamp() {
        return body.getLong(TIMESTAMP_AT);
    }

    public int topic() {
        return body.getInt(TOPIC_AT);
    }

    public int partition() {
        return body.getInt(PARTITION_AT);
    }

    CompressionType codec() {
        return CompressionType.forId(body.get(CODEC_AT));
    }

    public RecordCursor record() {
        int contentAt = FIXED_BYTES + Short.toUnsignedInt(body.getShort(EXTRAS_BYTES_AT));
        return RecordCursor.onContent(body.slice(contentAt, body.limit() - contentAt));
    }
}
