package io.tarry.coordinator.group;

import io.tarry.broker.access.Permissions;
import io.tarry.broker.topic.TopicAdmin;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.broker.topic.TopicNames;
import io.tarry.coordinator.group.runtime.CoordinatorThread;
import io.tarry.coordinator.group.state.GroupLimits;
import io.tarry.coordinator.group.state.GroupRequestContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.StreamsInvalidTopologyException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.StreamsGroupHeartbeatResponse;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.coordinator.group.streams.StreamsGroupHeartbeatResult;
import org.jspecify.annotations.Nullable;

/**
 * Kafka Streams' own group protocol (KIP-1071), in which the broker assigns tasks and creates internal topics.
 * Thread-safe.
 */
public final class StreamsGroups {
    private final CoordinatorThread coordinator;
    private final GroupLimits limits;
    private final TopicAdmin topicAdmin;

    StreamsGroups(CoordinatorThread coordinator, GroupLimits limits, TopicAdmin topicAdmin) {
        this.coordinator = coordinator;
        this.limits = limits;
        this.topicAdmin = topicAdmin;
    }

    /**
     * Completes once the group's missing internal topics have been created. The next heartbeat then gets a task
     * assignment.
     */
    public CompletableFuture<StreamsGroupHeartbeatResponseData> heartbeat(
            GroupRequestContext context, StreamsGroupHeartbeatRequestData request) {
        limits.check(context, request);
        if (request.topology() != null) {
            checkTopics(request.topology());
        }
        return coordinator
                .call(groups -> groups.streamsGroupHeartbeat(context, request))
                .thenCompose(result -> createTopics(result, context.permissions()));
    }

    public CompletableFuture<List<StreamsGroupDescribeResponseData.DescribedGroup>> describe(
            GroupRequestContext context, List<String> groupIds, boolean withTopologyDescription) {
        return coordinator.call(groups -> groups.streamsGroupDescribe(
                context, groupIds.stream().distinct().toList(), withTopologyDescription));
    }

    /** Every topic that a topology reads or writes. */
    public static Stream<String> topicsOf(StreamsGroupHeartbeatRequestData.Topology topology) {
        return topology.subtopologies().stream()
                .flatMap(part -> Stream.concat(
                        Stream.of(part.sourceTopics(), part.repartitionSinkTopics())
                                .flatMap(List::stream),
                        Stream.of(part.repartitionSourceTopics(), part.stateChangelogTopics())
                                .flatMap(List::stream)
                                .map(StreamsGroupHeartbeatRequestData.TopicInfo::name)));
    }

    private static void checkTopics(StreamsGroupHeartbeatRequestData.Topology topology) {
        try {
            topicsOf(topology).forEach(TopicNames::check);
        } catch (ApiException e) {
            throw new StreamsInvalidTopologyException(
                    "The topology names a topic that cannot exist. " + e.getMessage());
        }
    }

    private CompletableFuture<StreamsGroupHeartbeatResponseData> createTopics(
            StreamsGroupHeartbeatResult result, Permissions permissions) {
        var refusal = new AtomicReference<String>();
        CompletableFuture<?>[] creations = result.creatableTopics().values().stream()
                .map(topic -> create(topic, permissions).handle((created, failure) -> {
                    Throwable cause = failure == null ? null : Errors.maybeUnwrapException(failure);
                    if (cause != null && !(cause instanceof TopicExistsException)) {
                        refusal.compareAndSet(
                                null, "; %s could not be created: %s".formatted(topic.name(), cause.getMessage()));
                    }
                    return topic;
                }))
                .toArray(CompletableFuture<?>[]::new);
        return CompletableFuture.allOf(creations).thenApply(done -> withRefusalReason(result.data(), refusal.get()));
    }

    private CompletableFuture<?> create(CreateTopicsRequestData.CreatableTopic topic, Permissions permissions) {
        if (!permissions.allowCreating(topic.name())) {
            return CompletableFuture.failedFuture(
                    permissions.refusal(AclOperation.CREATE, ResourceType.TOPIC, topic.name()));
        }
        var settings = new HashMap<String, String>();
        topic.configs().forEach(setting -> settings.put(setting.name(), setting.value()));
        var request =
                new TopicCreation(topic.name(), topic.numPartitions(), topic.replicationFactor(), Map.of(), settings);
        return topicAdmin.create(request, /* validateOnly= */ false);
    }

    /**
     * Adds the reason why a topic could not be created to the response's status. The Streams application logs that
     * status, so its operator can see why it does not start.
     */
    private static StreamsGroupHeartbeatResponseData withRefusalReason(
            StreamsGroupHeartbeatResponseData answer, @Nullable String refusal) {
        if (refusal != null && answer.status() != null) {
            answer.status().stream()
                    .filter(status ->
                            status.statusCode() == StreamsGroupHeartbeatResponse.Status.MISSING_INTERNAL_TOPICS.code())
                    .forEach(status -> status.setStatusDetail(status.statusDetail() + refusal));
        }
        return answer;
    }
}
