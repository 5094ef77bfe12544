package io.tarry.it.badinput;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Requests.metadata;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.kafka.common.protocol.Errors.CORRUPT_MESSAGE;
import static org.apache.kafka.common.protocol.Errors.INVALID_RECORD;
import static org.apache.kafka.common.protocol.Errors.MESSAGE_TOO_LARGE;
import static org.apache.kafka.common.record.internal.CompressionType.GZIP;
import static org.apache.kafka.common.record.internal.CompressionType.LZ4;
import static org.apache.kafka.common.record.internal.CompressionType.NONE;
import static org.apache.kafka.common.record.internal.CompressionType.SNAPPY;
import static org.apache.kafka.common.record.internal.CompressionType.ZSTD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.tarry.it.harness.WireBatch;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.ByteBufferOutputStream;
import org.apache.kafka.common.utils.internals.ByteUtils;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.xerial.snappy.SnappyCodec;

/** Well-formed requests whose content is bad. Each gets an error, and its connection stays open. */
class BadContentIT extends SmallHeapFixture {
    private static final int HUGE = 2_000_000_000;
    /** The attributes, timestamp delta and offset delta of a first record, and the length of its empty key. */
    private static final byte[] RECORD_START = {0, 0, 0, 0};

    static Stream<Arguments> invalidBatches() {
        WireBatch two = WireBatch.of("a", "b");
        WireBatch compressedTwo = WireBatch.of(GZIP, WireBatch.record("a"), WireBatch.record("b"));
        return Stream.of(
                argumentSet("a wrong CRC", two.withWrongCrc(), CORRUPT_MESSAGE),
                argumentSet("too high a count", two.withRecordCount(3), INVALID_RECORD),
                argumentSet("too low a count", two.withRecordCount(1), INVALID_RECORD),
                argumentSet("a count of zero", two.withRecordCount(0), INVALID_RECORD),
                argumentSet("a count of billions", two.withRecordCount(HUGE), INVALID_RECORD),
                argumentSet("too low a count, compressed", compressedTwo.withRecordCount(1), INVALID_RECORD),
                argumentSet("offsets that disagree with the count", two.withLastOffsetDelta(9), INVALID_RECORD),
                argumentSet("an oversized record", WireBatch.of("x".repeat(2 << 20)), MESSAGE_TOO_LARGE),
                argumentSet(
                        "a bad delay header after good records",
                        WireBatch.of(
                                WireBatch.record("a"),
                                WireBatch.record("b", "x-delay=1"),
                                WireBatch.record("c", "x-delay=soon")),
                        INVALID_RECORD));
    }

    @ParameterizedTest
    @MethodSource("invalidBatches")
    void anInvalidBatchGetsKafkasError(WireBatch batch, Errors expected) {
        var answer = bystander.produce(topic, 0, batch);

        assertThat(Errors.forCode(answer.errorCode())).isEqualTo(expected);
        assertThat(answer.baseOffset()).isEqualTo(-1);
    }

    static Stream<Arguments> costlyBatches() throws IOException {
        WireBatch one = WireBatch.of("a");
        byte[] garbage = "this is not compressed at all".getBytes(UTF_8);
        byte[] billionsOfHeaders = join(RECORD_START, varint(0), varint(HUGE));
        return Stream.of(
                argumentSet("a batch length that lies", one.withLength(HUGE)),
                argumentSet("a record length that lies", one.withBody(NONE, join(varint(HUGE), RECORD_START))),
                argumentSet(
                        "a record length that lies, compressed", compressed(GZIP, join(varint(HUGE), RECORD_START), 0)),
                argumentSet(
                        "a header count that lies",
                        one.withBody(NONE, join(varint(billionsOfHeaders.length), billionsOfHeaders))),
                argumentSet("a raw snappy length that lies", one.withBody(SNAPPY, hugeSnappyBlock())),
                argumentSet("a snappy chunk length that lies", one.withBody(SNAPPY, framedSnappy(HUGE, garbage))),
                argumentSet(
                        "a snappy chunk whose block lies",
                        one.withBody(SNAPPY, framedSnappy(hugeSnappyBlock().length, hugeSnappyBlock()))),
                argumentSet("garbage for gzip", one.withBody(GZIP, garbage)),
                argumentSet("garbage for snappy", one.withBody(SNAPPY, garbage)),
                argumentSet("garbage for lz4", one.withBody(LZ4, garbage)),
                argumentSet("garbage for zstd", one.withBody(ZSTD, garbage)),
                argumentSet("a gzip bomb", bomb(GZIP, 2 * HEAP_BYTES)),
                argumentSet("an lz4 bomb", bomb(LZ4, HEAP_BYTES + HEAP_BYTES / 2)),
                argumentSet("a zstd bomb", bomb(ZSTD, 8 * HEAP_BYTES)));
    }

    /** Kafka has no settled answer to these: it reports an unknown error, or runs out of memory. */
    @ParameterizedTest
    @MethodSource("costlyBatches")
    void aBatchThatLiesOrInflatesIsRefused(WireBatch batch) {
        var answer = bystander.produce(topic, 0, batch);

        assertThat(batch.sizeBytes()).as("small enough to be looked into").isLessThan(1 << 20);
        assertThat(Errors.forCode(answer.errorCode())).isIn(CORRUPT_MESSAGE, INVALID_RECORD, MESSAGE_TOO_LARGE);
    }

    static Stream<String> badTopicNames() {
        return Stream.of("", ".", "..", "../escape", "with space", "naïve", "x".repeat(250));
    }

    @ParameterizedTest(name = "\"{0}\"")
    @MethodSource("badTopicNames")
    void aBadTopicNameIsNeitherCreatedNorAutoCreated(String name) {
        var described = bystander
                .call(metadata(name), MetadataResponseData.class)
                .topics()
                .find(name);

        assertThat(Errors.forCode(described.errorCode())).isEqualTo(Errors.INVALID_TOPIC_EXCEPTION);
        var create = new CreateTopicsRequestData();
        create.topics()
                .add(new CreateTopicsRequestData.CreatableTopic()
                        .setName(name)
                        .setNumPartitions(1)
                        .setReplicationFactor((short) 1));
        var created =
                bystander.call(create, CreateTopicsResponseData.class).topics().find(name);
        assertThat(Errors.forCode(created.errorCode())).isEqualTo(Errors.INVALID_TOPIC_EXCEPTION);
        assertThat(get(clients.admin().listTopics().names())).doesNotContain(name);
    }

    /** Returns a batch with one valid record, whose value is this many zeros. */
    private static WireBatch bomb(CompressionType codec, int valueBytes) throws IOException {
        byte[] beforeValue = join(RECORD_START, varint(valueBytes));
        int zeroBytes = valueBytes + 1; // The extra zero is the record's count of headers.
        return compressed(codec, join(varint(beforeValue.length + zeroBytes), beforeValue), zeroBytes);
    }

    private static WireBatch compressed(CompressionType codec, byte[] start, int zeroBytes) throws IOException {
        var sink = new ByteBufferOutputStream(1 << 20);
        try (OutputStream out = Compression.of(codec).build().wrapForOutput(sink, RecordBatch.MAGIC_VALUE_V2)) {
            out.write(start);
            byte[] zeros = new byte[1 << 20];
            for (int left = zeroBytes; left > 0; left -= zeros.length) {
                out.write(zeros, 0, Math.min(left, zeros.length));
            }
        }
        return WireBatch.of("a").withBody(codec, Utils.toArray(sink.buffer().flip()));
    }

    /** A snappy block begins with the length it inflates to. */
    private static byte[] hugeSnappyBlock() {
        ByteBuffer block = ByteBuffer.allocate(16);
        ByteUtils.writeUnsignedVarint(HUGE, block);
        return block.array();
    }

    private static byte[] framedSnappy(int chunkLength, byte[] chunk) throws IOException {
        var header = new ByteArrayOutputStream();
        SnappyCodec.currentHeader.writeHeader(header);
        return join(
                header.toByteArray(),
                ByteBuffer.allocate(Integer.BYTES).putInt(chunkLength).array(),
                chunk);
    }

    private static byte[] varint(int value) {
        ByteBuffer buffer = ByteBuffer.allocate(ByteUtils.sizeOfVarint(value));
        ByteUtils.writeVarint(value, buffer);
        return buffer.array();
    }

    private static byte[] join(byte[]... parts) {
        var joined = new ByteArrayOutputStream();
        Arrays.stream(parts).forEach(joined::writeBytes);
        return joined.toByteArray();
    }
}
