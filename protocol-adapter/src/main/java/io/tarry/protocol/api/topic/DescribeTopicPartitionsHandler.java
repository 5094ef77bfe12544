package io.tarry.protocol.api.topic;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.Broker;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicNames;
import io.tarry.protocol.api.support.AuthorizedOperations;
import io.tarry.protocol.api.support.AuthorizedRequest;
import io.tarry.protocol.api.support.ClusterView;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData.TopicRequest;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponsePartition;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData.DescribeTopicPartitionsResponseTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Describes topics in order of name, a page of partitions at a time. */
public record DescribeTopicPartitionsHandler(Broker broker) implements ApiHandler<DescribeTopicPartitionsRequestData> {
    private static final int MAX_PAGE_PARTITIONS = 2000;

    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_TOPIC_PARTITIONS;
    }

    @Override
    public CompletableFuture<DescribeTopicPartitionsResponseData> handle(
            Request<DescribeTopicPartitionsRequestData> request) {
        DescribeTopicPartitionsRequestData body = request.body();
        DescribeTopicPartitionsRequestData.Cursor cursor =
                body.cursor() == null ? new DescribeTopicPartitionsRequestData.Cursor() : body.cursor();
        var response = new DescribeTopicPartitionsResponseData();
        ClusterView cluster = ClusterView.of(broker, request);
        int room = Math.max(1, Math.min(body.responsePartitionLimit(), MAX_PAGE_PARTITIONS));
        SortedSet<String> names = namesOf(body);
        for (String name : List.copyOf(names)) {
            if (!AuthorizedRequest.permissionsOf(request).allowOnTopic(AclOperation.DESCRIBE, name)) {
                names.remove(name);
                if (!body.topics().isEmpty()) {
                    response.topics()
                            .add(new DescribeTopicPartitionsResponseTopic()
                                    .setName(name)
                                    .setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code()));
                }
            }
        }
        for (String name : names.tailSet(cursor.topicName())) {
            if (room == 0) {
                return completedFuture(withCursor(response, name, 0));
            }
            var described = new DescribeTopicPartitionsResponseTopic()
                    .setName(name)
                    .setTopicAuthorizedOperations(AuthorizedOperations.onTopic(request, name));
            response.topics().add(described);
            Topic topic = broker.topics().named(name);
            if (topic == null) {
                described.setErrorCode(
                        (TopicNames.isLegal(name) ? Errors.UNKNOWN_TOPIC_OR_PARTITION : Errors.INVALID_TOPIC_EXCEPTION)
                                .code());
                continue;
            }
            described.setTopicId(topic.id()).setIsInternal(topic.isScheduleTopic());
            for (int index = name.equals(cursor.topicName()) ? cursor.partitionIndex() : 0;
                    index < topic.partitionCount();
                    index++, room--) {
                if (room == 0) {
                    return completedFuture(withCursor(response, name, index));
                }
                described
                        .partitions()
                        .add(describe(
                                cluster.ofShard(topic.definition().placement().shardOf(index)), index));
            }
        }
        return completedFuture(response);
    }

    private SortedSet<String> namesOf(DescribeTopicPartitionsRequestData body) {
        Stream<String> asked = body.topics().isEmpty()
                ? broker.topics().all().stream().map(Topic::name)
                : body.topics().stream().map(TopicRequest::name);
        SortedSet<String> names = asked.collect(Collectors.toCollection(TreeSet::new));
        DescribeTopicPartitionsRequestData.Cursor cursor = body.cursor();
        if (cursor != null
                && (cursor.partitionIndex() < 0 || (!body.topics().isEmpty() && !names.contains(cursor.topicName())))) {
            throw new InvalidRequestException("The cursor must name a partition of one of the topics asked for.");
        }
        return names;
    }

    private static DescribeTopicPartitionsResponsePartition describe(ClusterView.Replicas shard, int index) {
        return new DescribeTopicPartitionsResponsePartition()
                .setPartitionIndex(index)
                .setLeaderId(shard.leader().id())
                .setLeaderEpoch(shard.leaderEpoch())
                .setReplicaNodes(shard.replicas())
                .setIsrNodes(shard.inSync())
                .setOfflineReplicas(shard.offline())
                .setEligibleLeaderReplicas(List.of())
                .setLastKnownElr(List.of());
    }

    private static DescribeTopicPartitionsResponseData withCursor(
            DescribeTopicPartitionsResponseData response, String topic, int partition) {
        return response.setNextCursor(new DescribeTopicPartitionsResponseData.Cursor()
                .setTopicName(topic)
                .setPartitionIndex(partition));
    }
}
