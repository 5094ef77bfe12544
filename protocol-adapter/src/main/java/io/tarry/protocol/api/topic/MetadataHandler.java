package io.tarry.protocol.api.topic;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.Broker;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicNames;
import io.tarry.protocol.api.support.AuthorizedOperations;
import io.tarry.protocol.api.support.AuthorizedRequest;
import io.tarry.protocol.api.support.ClusterView;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseBroker;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * Describes the nodes and the topics. An auto-created topic is included in the same response, so the client need not
 * ask again.
 */
public record MetadataHandler(Broker broker) implements ApiHandler<MetadataRequestData> {
    private static final short FIRST_VERSION_WITH_LOOKUP_BY_ID = 12;

    /** A response with more partitions than this is built on the worker thread. */
    private static final int MAX_EVENT_LOOP_PARTITIONS = 10_000;

    @Override
    public ApiKeys key() {
        return ApiKeys.METADATA;
    }

    @Override
    public CompletableFuture<MetadataResponseData> handle(Request<MetadataRequestData> request) {
        List<MetadataRequestTopic> asked = request.body().topics();
        if (asked == null || (asked.isEmpty() && request.version() == 0)) {
            return answer(
                    request,
                    broker.topics().all().stream()
                            .filter(topic -> maySee(request, topic.name()))
                            .toList(),
                    List.of());
        }
        if (request.version() < FIRST_VERSION_WITH_LOOKUP_BY_ID
                && asked.stream()
                        .anyMatch(topic ->
                                topic.name() == null || !topic.topicId().equals(Uuid.ZERO_UUID))) {
            throw new InvalidRequestException("Topics can be looked up by id only from version 12.");
        }
        List<Uuid> ids = asked.stream()
                .map(MetadataRequestTopic::topicId)
                .filter(id -> !id.equals(Uuid.ZERO_UUID))
                .distinct()
                .toList();
        return ids.isEmpty()
                ? byName(
                        request,
                        asked.stream()
                                .map(topic -> Objects.toString(topic.name(), ""))
                                .distinct()
                                .toList())
                : byId(request, ids);
    }

    private CompletableFuture<MetadataResponseData> byId(Request<MetadataRequestData> request, List<Uuid> ids) {
        var found = new ArrayList<Topic>();
        var missing = new ArrayList<MetadataResponseTopic>();
        for (Uuid id : ids) {
            Topic topic = broker.topics().withId(id);
            if (topic == null) {
                missing.add(new MetadataResponseTopic()
                        .setName(null)
                        .setTopicId(id)
                        .setErrorCode(Errors.UNKNOWN_TOPIC_ID.code()));
            } else if (!maySee(request, topic.name())) {
                missing.add(new MetadataResponseTopic()
                        .setName(null)
                        .setTopicId(id)
                        .setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code()));
            } else {
                found.add(topic);
            }
        }
        return answer(request, found, missing);
    }

    private CompletableFuture<MetadataResponseData> byName(Request<MetadataRequestData> request, List<String> names) {
        var found = new ArrayList<Topic>();
        var missing = new ArrayList<String>();
        for (String name : names) {
            Topic topic = broker.topics().named(name);
            if (topic == null || !maySee(request, name)) {
                missing.add(name);
            } else {
                found.add(topic);
            }
        }
        return answer(request, found, () -> Responses.forEach(missing, name -> describeMissing(request, name)));
    }

    private CompletableFuture<MetadataResponseTopic> describeMissing(
            Request<MetadataRequestData> request, String name) {
        boolean creates =
                request.body().allowAutoTopicCreation() && broker.config().autoCreatesTopics();
        if (!maySee(request, name)
                || (creates && !AuthorizedRequest.permissionsOf(request).allowCreating(name))) {
            return completedFuture(failed(name, Errors.TOPIC_AUTHORIZATION_FAILED));
        }
        if (!TopicNames.isLegal(name)) {
            return completedFuture(failed(name, Errors.INVALID_TOPIC_EXCEPTION));
        }
        if (!creates || TopicNames.isReserved(name)) {
            return completedFuture(failed(name, Errors.UNKNOWN_TOPIC_OR_PARTITION));
        }
        return broker.topicAdmin()
                .createOnDemand(name)
                .handleAsync(
                        (created, failure) -> {
                            Topic topic = broker.topics().named(name);
                            if (topic != null) {
                                return describe(request, ClusterView.of(broker, request), topic);
                            }
                            Errors error = Responses.errorOf(failure).error();
                            boolean lasting =
                                    error == Errors.INVALID_TOPIC_EXCEPTION || error == Errors.POLICY_VIOLATION;
                            return failed(name, lasting ? error : Errors.LEADER_NOT_AVAILABLE);
                        },
                        request.eventLoop());
    }

    private CompletableFuture<MetadataResponseData> answer(
            Request<MetadataRequestData> request, List<Topic> found, List<MetadataResponseTopic> missing) {
        return answer(request, found, () -> completedFuture(missing));
    }

    private CompletableFuture<MetadataResponseData> answer(
            Request<MetadataRequestData> request,
            List<Topic> found,
            Supplier<CompletableFuture<List<MetadataResponseTopic>>> others) {
        if (!request.onWorker()
                && found.stream().mapToLong(Topic::partitionCount).sum() > MAX_EVENT_LOOP_PARTITIONS) {
            return request.retryOnWorker();
        }
        ClusterView cluster = ClusterView.of(broker, request);
        var response = new MetadataResponseData()
                .setClusterId(broker.storeStatus().clusterId())
                .setControllerId(cluster.controller().id())
                .setClusterAuthorizedOperations(
                        request.body().includeClusterAuthorizedOperations()
                                ? AuthorizedOperations.onCluster(request)
                                : AuthorizedOperations.OMITTED);
        cluster.brokers()
                .forEach(node -> response.brokers()
                        .add(new MetadataResponseBroker()
                                .setNodeId(node.id())
                                .setHost(node.host())
                                .setPort(node.port())
                                .setRack(node.rack())));
        found.forEach(topic -> response.topics().add(describe(request, cluster, topic)));
        return others.get().thenApply(topics -> {
            response.topics().addAll(topics);
            return response;
        });
    }

    private static MetadataResponseTopic describe(
            Request<MetadataRequestData> request, ClusterView cluster, Topic topic) {
        List<MetadataResponsePartition> partitions = topic.partitions().stream()
                .map(partition -> describe(partition.index(), cluster.ofShard(partition.shard())))
                .toList();
        return new MetadataResponseTopic()
                .setName(topic.name())
                .setTopicId(topic.id())
                .setIsInternal(topic.isScheduleTopic())
                .setPartitions(partitions)
                .setTopicAuthorizedOperations(
                        request.body().includeTopicAuthorizedOperations()
                                ? AuthorizedOperations.onTopic(request, topic.name())
                                : AuthorizedOperations.OMITTED);
    }

    private static MetadataResponsePartition describe(int index, ClusterView.Replicas shard) {
        return new MetadataResponsePartition()
                .setPartitionIndex(index)
                .setErrorCode(shard.partitionError().code())
                .setLeaderId(shard.leader().id())
                .setLeaderEpoch(shard.leaderEpoch())
                .setReplicaNodes(shard.replicas())
                .setIsrNodes(shard.inSync())
                .setOfflineReplicas(shard.offline());
    }

    private static MetadataResponseTopic failed(String name, Errors error) {
        return new MetadataResponseTopic().setName(name).setErrorCode(error.code());
    }

    private static boolean maySee(Request<?> request, String topic) {
        return AuthorizedRequest.permissionsOf(request).allowOnTopic(AclOperation.DESCRIBE, topic);
    }
}
