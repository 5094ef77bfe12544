package io.tarry.bench.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.RequestHeader;
import org.jspecify.annotations.Nullable;

/** Encodes Produce requests in advance. */
public final class ProduceRequests {
    private static final int WORDS = 512;

    private ProduceRequests() {}

    /** One request. It is ready to send once a {@link ProducerStamp} has been put on its batches. */
    public record Encoded(ByteBuffer frame, int records, BenchTopic topic, List<PlacedBatch> batches) {}

    /** Where a partition's batch lies in an encoded request. */
    record PlacedBatch(int partition, int at, int bytes) {}

    /** Returns requests with {@code acks=all} that together contain one batch for each of the topic's partitions. */
    public static List<Encoded> covering(BenchTopic topic, int batchesPerRequest, IntFunction<MemoryRecords> batchOf) {
        var requests = new ArrayList<Encoded>();
        for (int from = 0; from < topic.partitions(); from += batchesPerRequest) {
            Encoded request = of(topic, from, Math.min(from + batchesPerRequest, topic.partitions()), batchOf);
            ByteBuffer direct = ByteBuffer.allocateDirect(request.frame().remaining())
                    .put(request.frame())
                    .flip();
            requests.add(new Encoded(direct, request.records(), topic, request.batches()));
        }
        return requests;
    }

    /** One request with a batch for each of a range of partitions. */
    public static Encoded of(
            BenchTopic topic, int firstPartition, int endPartition, IntFunction<MemoryRecords> batchOf) {
        var data = new TopicProduceData().setName(topic.name());
        int records = 0;
        for (int index = firstPartition; index < endPartition; index++) {
            MemoryRecords batch = batchOf.apply(index);
            records += requireNonNull(batch.firstBatch().countOrNull());
            data.partitionData().add(new PartitionProduceData().setIndex(index).setRecords(batch));
        }
        var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(60_000);
        request.topicData().add(data);
        ByteBuffer frame = BenchConnection.frame(request);
        return new Encoded(frame, records, topic, batchesIn(frame));
    }

    /** Decodes a request again, which gives each batch as a view of the frame's array. */
    private static List<PlacedBatch> batchesIn(ByteBuffer frame) {
        ByteBuffer request = frame.duplicate().position(Integer.BYTES);
        short version = RequestHeader.parse(request).apiVersion();
        return new ProduceRequestData(new ByteBufferAccessor(request), version)
                .topicData().iterator().next().partitionData().stream()
                        .map(data -> new PlacedBatch(
                                data.index(),
                                ((MemoryRecords) data.records()).buffer().arrayOffset(),
                                data.records().sizeInBytes()))
                        .toList();
    }

    public static MemoryRecords batch(CompressionType codec, int records, IntFunction<SimpleRecord> recordOf) {
        return MemoryRecords.withRecords(
                Compression.of(codec).build(),
                IntStream.range(0, records).mapToObj(recordOf).toArray(SimpleRecord[]::new));
    }

    /** An uncompressed batch of records with only a value. */
    public static MemoryRecords plainBatch(int records, int valueBytes) {
        byte[] value = text(new Random(valueBytes), valueBytes);
        return batch(CompressionType.NONE, records, index -> record(null, value));
    }

    /** Creates a record. The headers are given as alternating names and values. */
    public static SimpleRecord record(@Nullable String key, byte @Nullable [] value, String... headers) {
        var pairs = new Header[headers.length / 2];
        Arrays.setAll(pairs, i -> new RecordHeader(headers[2 * i], headers[2 * i + 1].getBytes(UTF_8)));
        return new SimpleRecord(System.currentTimeMillis(), key == null ? null : key.getBytes(UTF_8), value, pairs);
    }

    /** Returns random words from a small vocabulary, which compress about as well as JSON does. */
    public static byte[] text(Random random, int bytes) {
        var text = new StringBuilder();
        while (text.length() < bytes) {
            text.append(Long.toString(new Random(random.nextInt(WORDS)).nextLong() >>> 20, Character.MAX_RADIX))
                    .append(' ');
        }
        return text.substring(0, bytes).getBytes(UTF_8);
    }
}
