package io.tarry.it.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/**
 * The immutable bytes of one record batch, which a test can make inconsistent. Every change but {@link #withWrongCrc}
 * keeps the checksum valid, so that a broker has to check the content itself.
 */
public final class WireBatch {
    // 0            8        12             16      17    21           23                  27
    // | baseOffset | length | leaderEpoch  | magic | crc | attributes | lastOffsetDelta   | baseTimestamp
    // 35             43           51              53             57            61
    // | maxTimestamp | producerId | producerEpoch | baseSequence | recordCount | body
    private static final int BASE_OFFSET_AT = 0;
    private static final int LENGTH_AT = 8;
    private static final int LEADER_EPOCH_AT = 12;
    private static final int MAGIC_AT = 16;
    private static final int CRC_AT = 17;
    private static final int ATTRIBUTES_AT = 21;
    private static final int LAST_OFFSET_DELTA_AT = 23;
    private static final int MAX_TIMESTAMP_AT = 35;
    private static final int PRODUCER_ID_AT = 43;
    private static final int PRODUCER_EPOCH_AT = 51;
    private static final int BASE_SEQUENCE_AT = 53;
    private static final int RECORD_COUNT_AT = 57;
    private static final int BODY_AT = 61;

    private final byte[] bytes;

    private WireBatch(byte[] bytes) {
        this.bytes = bytes;
    }

    public static WireBatch of(String... values) {
        return of(Arrays.stream(values).map(WireBatch::record).toArray(SimpleRecord[]::new));
    }

    public static WireBatch of(SimpleRecord... records) {
        return of(CompressionType.NONE, records);
    }

    public static WireBatch of(CompressionType codec, SimpleRecord... records) {
        ByteBuffer buffer = MemoryRecords.withRecords(Compression.of(codec).build(), records)
                .buffer();
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        return new WireBatch(bytes);
    }

    /** A record made now, with headers written {@code name=value}. */
    public static SimpleRecord record(String value, String... headers) {
        return recordAt(System.currentTimeMillis(), value, headers);
    }

    public static SimpleRecord recordAt(long timestampMs, String value, String... headers) {
        return new SimpleRecord(
                timestampMs, null, value.getBytes(UTF_8), Headers.parse(headers).toArray(Header[]::new));
    }

    /** As an idempotent producer sends it. */
    public WireBatch from(long producerId, int producerEpoch, int baseSequence) {
        return edit(batch -> batch.putLong(PRODUCER_ID_AT, producerId)
                .putShort(PRODUCER_EPOCH_AT, (short) producerEpoch)
                .putInt(BASE_SEQUENCE_AT, baseSequence));
    }

    public WireBatch withBaseOffset(long offset) {
        return edit(batch -> batch.putLong(BASE_OFFSET_AT, offset));
    }

    public WireBatch withLength(int lengthBytes) {
        return edit(batch -> batch.putInt(LENGTH_AT, lengthBytes));
    }

    public WireBatch withMagic(int magic) {
        return edit(batch -> batch.put(MAGIC_AT, (byte) magic));
    }

    public WireBatch withAttributes(int attributes) {
        return edit(batch -> batch.putShort(ATTRIBUTES_AT, (short) attributes));
    }

    public WireBatch withMaxTimestamp(long timestampMs) {
        return edit(batch -> batch.putLong(MAX_TIMESTAMP_AT, timestampMs));
    }

    public WireBatch withLastOffsetDelta(int delta) {
        return edit(batch -> batch.putInt(LAST_OFFSET_DELTA_AT, delta));
    }

    /** Sets the last offset delta to match, so that only the body shows the count to be false. */
    public WireBatch withRecordCount(int count) {
        return withLastOffsetDelta(count - 1).edit(batch -> batch.putInt(RECORD_COUNT_AT, count));
    }

    /** Replaces all that follows the header with bytes said to be in this codec. */
    public WireBatch withBody(CompressionType codec, byte[] body) {
        byte[] joined = Arrays.copyOf(bytes, BODY_AT + body.length);
        System.arraycopy(body, 0, joined, BODY_AT, body.length);
        return new WireBatch(joined).withAttributes(codec.id).withLength(joined.length - LEADER_EPOCH_AT);
    }

    public WireBatch withWrongCrc() {
        byte[] copy = bytes.clone();
        copy[CRC_AT] ^= 1;
        return new WireBatch(copy);
    }

    public WireBatch followedBy(WireBatch next) {
        return new WireBatch(ByteBuffer.allocate(bytes.length + next.bytes.length)
                .put(bytes)
                .put(next.bytes)
                .array());
    }

    public byte[] body() {
        return Arrays.copyOfRange(bytes, BODY_AT, bytes.length);
    }

    public int sizeBytes() {
        return bytes.length;
    }

    public MemoryRecords records() {
        return MemoryRecords.readableRecords(ByteBuffer.wrap(bytes));
    }

    private WireBatch edit(Consumer<ByteBuffer> change) {
        byte[] copy = bytes.clone();
        change.accept(ByteBuffer.wrap(copy));
        var crc = new CRC32C();
        crc.update(copy, ATTRIBUTES_AT, copy.length - ATTRIBUTES_AT);
        ByteBuffer.wrap(copy).putInt(CRC_AT, (int) crc.getValue());
        return new WireBatch(copy);
    }
}
