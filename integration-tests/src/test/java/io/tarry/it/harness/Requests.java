package io.tarry.it.harness;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;

/** Ordinary requests that are valid at every version, for a test to send as they are or to adjust. */
public final class Requests {
    private static final int CONSUMER_REPLICA_ID = -1;

    private Requests() {}

    public static ProduceRequestData produce(TestTopic topic, int partition, WireBatch batch) {
        return produce(batches(topic, batch(partition, batch)));
    }

    public static ProduceRequestData produce(TopicProduceData... topics) {
        var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(TestTimeout.LIMIT_MS);
        request.topicData().addAll(List.of(topics));
        return request;
    }

    public static TopicProduceData batches(TestTopic topic, PartitionProduceData... partitions) {
        return new TopicProduceData()
                .setName(topic.name())
                .setTopicId(topic.id())
                .setPartitionData(List.of(partitions));
    }

    public static PartitionProduceData batch(int partition, WireBatch batch) {
        return new PartitionProduceData().setIndex(partition).setRecords(batch.records());
    }

    /** A fetch that does not wait. */
    public static FetchRequestData fetch(TestTopic topic, FetchPartition... partitions) {
        return fetch(partitions(topic, partitions));
    }

    public static FetchRequestData fetch(FetchTopic... topics) {
        return new FetchRequestData().setMinBytes(1).setTopics(List.of(topics));
    }

    public static FetchTopic partitions(TestTopic topic, FetchPartition... partitions) {
        return new FetchTopic().setTopic(topic.name()).setTopicId(topic.id()).setPartitions(List.of(partitions));
    }

    public static FetchPartition atOffset(int partition, long offset) {
        return new FetchPartition()
                .setPartition(partition)
                .setFetchOffset(offset)
                .setPartitionMaxBytes(1 << 20);
    }

    public static ListOffsetsRequestData listOffsets(TestTopic topic, ListOffsetsPartition... partitions) {
        return new ListOffsetsRequestData()
                .setReplicaId(CONSUMER_REPLICA_ID)
                .setTimeoutMs(TestTimeout.LIMIT_MS)
                .setTopics(List.of(new ListOffsetsTopic().setName(topic.name()).setPartitions(List.of(partitions))));
    }

    public static ListOffsetsPartition atTime(int partition, long timestampMs) {
        return new ListOffsetsPartition().setPartitionIndex(partition).setTimestamp(timestampMs);
    }

    public static OffsetForLeaderEpochRequestData epochEnds(TestTopic topic, OffsetForLeaderPartition... partitions) {
        var request = new OffsetForLeaderEpochRequestData().setReplicaId(CONSUMER_REPLICA_ID);
        request.topics().add(new OffsetForLeaderTopic().setTopic(topic.name()).setPartitions(List.of(partitions)));
        return request;
    }

    public static OffsetForLeaderPartition epoch(int partition, int leaderEpoch) {
        return new OffsetForLeaderPartition().setPartition(partition).setLeaderEpoch(leaderEpoch);
    }

    public static MetadataRequestData metadata(String... topics) {
        return new MetadataRequestData()
                .setTopics(new ArrayList<>(Arrays.stream(topics)
                        .map(name -> new MetadataRequestTopic().setName(name))
                        .toList()));
    }
}
