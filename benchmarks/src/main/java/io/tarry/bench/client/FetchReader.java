package io.tarry.bench.client;

import static java.util.Objects.requireNonNull;

import io.tarry.bench.server.BrokerProcess;
import java.io.Closeable;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.FetchResponse;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/**
 * Reads a topic with raw Fetch requests that use a standard consumer's size limits, and counts records without decoding
 * them.
 */
public final class FetchReader implements Closeable {
    private static final int MAX_BYTES = 50 << 20;
    private static final int PARTITION_MAX_BYTES = 1 << 20;
    private static final int PARTITIONS_PER_FETCH = 1000;

    private final BenchConnection connection;
    private final BenchTopic topic;

    public FetchReader(BrokerProcess server, BenchTopic topic) throws IOException {
        this.connection = new BenchConnection(server.address());
        this.topic = topic;
    }

    /** The sum of the end offsets, or -1 while a partition is not ready. */
    public long recordCount() throws IOException {
        var asked = new ListOffsetsTopic().setName(topic.name());
        for (int index = 0; index < topic.partitions(); index++) {
            asked.partitions()
                    .add(new ListOffsetsPartition()
                            .setPartitionIndex(index)
                            .setTimestamp(ListOffsetsRequest.LATEST_TIMESTAMP));
        }
        List<ListOffsetsPartitionResponse> ends = connection
                .call(
                        new ListOffsetsRequestData().setReplicaId(-1).setTopics(List.of(asked)),
                        ListOffsetsResponseData.class)
                .topics()
                .get(0)
                .partitions();
        return ends.stream().anyMatch(end -> end.errorCode() != 0)
                ? -1
                : ends.stream().mapToLong(ListOffsetsPartitionResponse::offset).sum();
    }

    /** Reads the whole topic, and throws unless it has exactly this many records and every batch has the right CRC. */
    public void expect(long records) throws IOException {
        long found = 0;
        for (int from = 0; from < topic.partitions(); from += PARTITIONS_PER_FETCH) {
            found += read(from, Math.min(from + PARTITIONS_PER_FETCH, topic.partitions()), /* verify= */ true);
        }
        if (found != records) {
            throw new IllegalStateException(
                    "%d records were written to %s, and %d read back".formatted(records, topic.name(), found));
        }
    }

    /** Reads a range of partitions from start to end, and returns how many records they have. */
    public long read(int firstPartition, int endPartition, boolean verify) throws IOException {
        var offsets = new LinkedHashMap<Integer, Long>();
        IntStream.range(firstPartition, endPartition).forEach(index -> offsets.put(index, 0L));
        long records = 0;
        while (!offsets.isEmpty()) {
            for (PartitionData data : fetch(offsets)) {
                Errors.forCode(data.errorCode()).maybeThrow();
                for (RecordBatch batch : FetchResponse.recordsOrFail(data).batches()) {
                    if (verify) {
                        batch.ensureValid();
                    }
                    records += batch.isControlBatch() ? 0 : requireNonNull(batch.countOrNull());
                    offsets.put(data.partitionIndex(), batch.nextOffset());
                }
                offsets.remove(data.partitionIndex(), data.highWatermark());
            }
        }
        return records;
    }

    private List<PartitionData> fetch(Map<Integer, Long> offsets) throws IOException {
        var asked = new FetchTopic().setTopic(topic.name());
        offsets.forEach((index, offset) -> asked.partitions()
                .add(new FetchPartition()
                        .setPartition(index)
                        .setFetchOffset(offset)
                        .setPartitionMaxBytes(PARTITION_MAX_BYTES)));
        return connection
                .call(new FetchRequestData().setMaxBytes(MAX_BYTES).setTopics(List.of(asked)), FetchResponseData.class)
                .responses()
                .get(0)
                .partitions();
    }

    @Override
    public void close() throws IOException {
        connection.close();
    }
}
