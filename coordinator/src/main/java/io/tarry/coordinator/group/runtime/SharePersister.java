package io.tarry.coordinator.group.runtime;

import io.tarry.broker.topic.ClusterOffsets;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import io.tarry.coordinator.share.ClusterShares;
import io.tarry.coordinator.share.state.ShareProgress;
import io.tarry.store.log.format.QueueId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.server.share.persister.DeleteShareGroupStateParameters;
import org.apache.kafka.server.share.persister.DeleteShareGroupStateResult;
import org.apache.kafka.server.share.persister.GroupTopicPartitionData;
import org.apache.kafka.server.share.persister.InitializeShareGroupStateParameters;
import org.apache.kafka.server.share.persister.InitializeShareGroupStateResult;
import org.apache.kafka.server.share.persister.PartitionErrorData;
import org.apache.kafka.server.share.persister.PartitionFactory;
import org.apache.kafka.server.share.persister.PartitionIdData;
import org.apache.kafka.server.share.persister.PartitionInfoData;
import org.apache.kafka.server.share.persister.PartitionStateData;
import org.apache.kafka.server.share.persister.PartitionStateSummaryData;
import org.apache.kafka.server.share.persister.Persister;
import org.apache.kafka.server.share.persister.ReadShareGroupStateParameters;
import org.apache.kafka.server.share.persister.ReadShareGroupStateResult;
import org.apache.kafka.server.share.persister.ReadShareGroupStateSummaryParameters;
import org.apache.kafka.server.share.persister.ReadShareGroupStateSummaryResult;
import org.apache.kafka.server.share.persister.TopicData;
import org.apache.kafka.server.share.persister.WriteShareGroupStateParameters;
import org.apache.kafka.server.share.persister.WriteShareGroupStateResult;
import org.apache.kafka.server.util.PartitionMetadataClient;
import org.jspecify.annotations.Nullable;

/**
 * Serves the requests that Kafka's coordinator makes about share partitions: to initialize, delete and summarize their
 * state, and to find their end offsets. The coordinator asks only about partitions in its own topic metadata, so a
 * partition that is unknown here has just been deleted. Thread-safe.
 */
public record SharePersister(Topics topics, ClusterShares shares, ClusterOffsets offsets)
        implements Persister, PartitionMetadataClient {
    @Override
    public CompletableFuture<InitializeShareGroupStateResult> initializeState(
            InitializeShareGroupStateParameters request) {
        var asked = request.groupTopicPartitionData();
        return shares.reset(asked.groupId(), existing(asked, PartitionStateData::startOffset))
                .thenApply(done -> new InitializeShareGroupStateResult.Builder()
                        .setTopicsData(successes(asked))
                        .build());
    }

    @Override
    public CompletableFuture<DeleteShareGroupStateResult> deleteState(DeleteShareGroupStateParameters request) {
        var asked = request.groupTopicPartitionData();
        return shares.remove(asked.groupId(), existing(asked, each -> each).keySet())
                .thenApply(done -> new DeleteShareGroupStateResult.Builder()
                        .setTopicsData(successes(asked))
                        .build());
    }

    @Override
    public CompletableFuture<ReadShareGroupStateSummaryResult> readSummary(
            ReadShareGroupStateSummaryParameters request) {
        var asked = request.groupTopicPartitionData();
        Set<Integer> shards = existing(asked, each -> each).keySet().stream()
                .map(Partition::shard)
                .collect(Collectors.toSet());
        return shares.read(Optional.of(asked.groupId()), shards).thenApply(statuses -> {
            Map<QueueId, ShareProgress.Summary> found = statuses.found().stream()
                    .collect(Collectors.toMap(
                            each -> new QueueId(
                                    each.key().topicNumber(), each.key().index()),
                            ClusterShares.Status::summary,
                            (old, reset) -> reset));
            return new ReadShareGroupStateSummaryResult.Builder()
                    .setTopicsData(asked.topicsData().stream()
                            .map(topic -> new TopicData<>(
                                    topic.topicId(),
                                    topic.partitions().stream()
                                            .map(each -> summary(
                                                    topic.topicId(), each.partition(), found, statuses.missingShards()))
                                            .toList()))
                            .toList())
                    .build();
        });
    }

    private PartitionStateSummaryData summary(
            Uuid topicId, int index, Map<QueueId, ShareProgress.Summary> found, Set<Integer> missingShards) {
        Partition partition = find(topicId, index);
        ShareProgress.Summary summary = ShareProgress.Summary.NONE;
        Errors error = Errors.UNKNOWN_TOPIC_OR_PARTITION;
        if (partition != null) {
            summary = found.getOrDefault(partition.id(), summary);
            error = missingShards.contains(partition.shard()) ? Errors.LEADER_NOT_AVAILABLE : Errors.NONE;
        }
        return PartitionFactory.newPartitionStateSummaryData(
                index,
                PartitionFactory.DEFAULT_STATE_EPOCH,
                summary.startOffset(),
                (int) Math.min(summary.finishedRecords(), Integer.MAX_VALUE),
                PartitionFactory.DEFAULT_LEADER_EPOCH,
                error.code(),
                error.message());
    }

    @Override
    public Map<TopicPartition, CompletableFuture<OffsetResponse>> listLatestOffsets(Set<TopicPartition> partitions) {
        var known = new HashMap<TopicPartition, Partition>();
        for (TopicPartition name : partitions) {
            Optional.ofNullable(topics.named(name.topic()))
                    .map(topic -> topic.partition(name.partition()))
                    .ifPresent(partition -> known.put(name, partition));
        }
        CompletableFuture<Map<QueueId, ClusterOffsets.Bounds>> bounds = offsets.read(known.values());
        return partitions.stream()
                .collect(Collectors.toMap(
                        name -> name, name -> bounds.thenApply(found -> endOf(known.get(name), found))));
    }

    private static OffsetResponse endOf(@Nullable Partition partition, Map<QueueId, ClusterOffsets.Bounds> found) {
        ClusterOffsets.Bounds bounds = partition == null ? null : found.get(partition.id());
        if (bounds == null) {
            return new OffsetResponse(
                    -1, partition == null ? Errors.UNKNOWN_TOPIC_OR_PARTITION : Errors.LEADER_NOT_AVAILABLE);
        }
        return new OffsetResponse(bounds.end(), Errors.NONE);
    }

    private <P extends PartitionIdData & PartitionInfoData, V> Map<Partition, V> existing(
            GroupTopicPartitionData<P> asked, Function<P, V> value) {
        var found = new LinkedHashMap<Partition, V>();
        for (TopicData<P> topic : asked.topicsData()) {
            for (P each : topic.partitions()) {
                Partition partition = find(topic.topicId(), each.partition());
                if (partition != null) {
                    found.put(partition, value.apply(each));
                }
            }
        }
        return found;
    }

    private @Nullable Partition find(Uuid topicId, int index) {
        Topic topic = topics.withId(topicId);
        return topic == null ? null : topic.partition(index);
    }

    private static <P extends PartitionIdData & PartitionInfoData> List<TopicData<PartitionErrorData>> successes(
            GroupTopicPartitionData<P> asked) {
        return asked.topicsData().stream()
                .map(topic -> new TopicData<>(
                        topic.topicId(),
                        topic.partitions().stream()
                                .map(each -> PartitionFactory.newPartitionErrorData(
                                        each.partition(), Errors.NONE.code(), null))
                                .toList()))
                .toList();
    }

    @Override
    public CompletableFuture<ReadShareGroupStateResult> readState(ReadShareGroupStateParameters request) {
        throw new UnsupportedOperationException("Only Kafka's own share partitions read their state this way.");
    }

    @Override
    public CompletableFuture<WriteShareGroupStateResult> writeState(WriteShareGroupStateParameters request) {
        throw new UnsupportedOperationException("Only Kafka's own share partitions write their state this way.");
    }

    @Override
    public void stop() {}

    @Override
    public void close() {}
}
