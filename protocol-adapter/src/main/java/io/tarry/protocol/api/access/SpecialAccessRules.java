package io.tarry.protocol.api.access;

import io.tarry.broker.access.Permissions;
import io.tarry.protocol.api.support.AuthorizedRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DescribeProducersResponseData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorRequest;
import org.apache.kafka.common.requests.FindCoordinatorRequest.CoordinatorType;
import org.apache.kafka.common.resource.ResourceType;

/** The rules of the {@link AccessTable} that only one API has. */
final class SpecialAccessRules {
    private static final String UNAUTHORIZED_TOPICS = "The group uses topics that this client may not describe.";

    private SpecialAccessRules() {}

    static CompletableFuture<? extends ApiMessage> findCoordinator(
            AuthorizedRequest<FindCoordinatorRequestData> request, AccessRule.Next<FindCoordinatorRequestData> next) {
        RequiredPermission required =
                switch (CoordinatorType.forId(request.body().keyType())) {
                    case GROUP -> RequiredPermission.group(AclOperation.DESCRIBE);
                    case TRANSACTION -> RequiredPermission.transactionalId(AclOperation.DESCRIBE);
                    case SHARE -> RequiredPermission.cluster(AclOperation.CLUSTER_ACTION);
                };
        AccessRules.Name<String> name = key -> required.type() == ResourceType.CLUSTER ? Permissions.CLUSTER_NAME : key;
        AccessRule<FindCoordinatorRequestData> rule = request.version() < FindCoordinatorRequest.MIN_BATCHED_VERSION
                ? AccessRules.whole(required, body -> name.of(body.key()))
                : AccessRules.each(
                        required,
                        FindCoordinatorRequestData::coordinatorKeys,
                        name,
                        FindCoordinatorResponseData::coordinators);
        return rule.apply(request, next);
    }

    /** A producer without a transactional id needs IDEMPOTENT_WRITE on the cluster, or WRITE on some topic. */
    static CompletableFuture<? extends ApiMessage> idempotentProducer(
            AuthorizedRequest<InitProducerIdRequestData> request, AccessRule.Next<InitProducerIdRequestData> next) {
        Permissions permissions = request.permissions();
        if (request.body().transactionalId() == null
                && !permissions.allowOnCluster(AclOperation.IDEMPOTENT_WRITE)
                && !permissions.allowOnAnyTopic(AclOperation.WRITE)) {
            throw Errors.CLUSTER_AUTHORIZATION_FAILED.exception();
        }
        return next.handle(request);
    }

    static void hideSettingsOfNewTopics(CreateTopicsResponseData answer, Permissions permissions) {
        answer.topics().stream()
                .filter(topic -> topic.errorCode() == Errors.NONE.code()
                        && !permissions.allowOnTopic(AclOperation.DESCRIBE_CONFIGS, topic.name()))
                .forEach(topic -> topic.setTopicConfigErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code())
                        .setConfigs(List.of())
                        .setNumPartitions(-1)
                        .setReplicationFactor((short) -1));
    }

    static void hideUnauthorizedTopicsOfTransactions(DescribeTransactionsResponseData answer, Permissions permissions) {
        answer.transactionStates()
                .forEach(state -> state.topics()
                        .removeIf(topic -> !permissions.allowOnTopic(AclOperation.DESCRIBE, topic.topic())));
    }

    static void hideConsumerGroupsWithUnauthorizedTopics(
            ConsumerGroupDescribeResponseData answer, Permissions permissions) {
        answer.groups()
                .replaceAll(group -> mayDescribeAll(
                                permissions,
                                group.members().stream()
                                        .flatMap(member -> Stream.of(member.assignment(), member.targetAssignment()))
                                        .flatMap(assignment -> assignment.topicPartitions().stream())
                                        .map(topic -> topic.topicName()))
                        ? group
                        : new ConsumerGroupDescribeResponseData.DescribedGroup()
                                .setGroupId(group.groupId())
                                .setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code())
                                .setErrorMessage(UNAUTHORIZED_TOPICS));
    }

    static void hideShareGroupsWithUnauthorizedTopics(ShareGroupDescribeResponseData answer, Permissions permissions) {
        answer.groups()
                .replaceAll(group -> mayDescribeAll(
                                permissions,
                                group.members().stream()
                                        .flatMap(member -> member.assignment().topicPartitions().stream())
                                        .map(topic -> topic.topicName()))
                        ? group
                        : new ShareGroupDescribeResponseData.DescribedGroup()
                                .setGroupId(group.groupId())
                                .setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code())
                                .setErrorMessage(UNAUTHORIZED_TOPICS));
    }

    static void hideStreamsGroupsWithUnauthorizedTopics(
            StreamsGroupDescribeResponseData answer, Permissions permissions) {
        answer.groups()
                .replaceAll(group -> mayDescribeAll(
                                permissions,
                                Stream.ofNullable(group.topology())
                                        .flatMap(topology -> Stream.ofNullable(topology.subtopologies())
                                                .flatMap(List::stream))
                                        .flatMap(SpecialAccessRules::topicsOf))
                        ? group
                        : new StreamsGroupDescribeResponseData.DescribedGroup()
                                .setGroupId(group.groupId())
                                .setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code())
                                .setErrorMessage(UNAUTHORIZED_TOPICS));
    }

    private static Stream<String> topicsOf(StreamsGroupDescribeResponseData.Subtopology part) {
        return Stream.concat(
                Stream.of(part.sourceTopics(), part.repartitionSinkTopics()).flatMap(List::stream),
                Stream.of(part.repartitionSourceTopics(), part.stateChangelogTopics())
                        .flatMap(List::stream)
                        .map(topic -> topic.name()));
    }

    private static boolean mayDescribeAll(Permissions permissions, Stream<String> topics) {
        return topics.distinct().allMatch(topic -> permissions.allowOnTopic(AclOperation.DESCRIBE, topic));
    }

    /**
     * Adds an error message for unauthorized topics. Kafka's standard error response for this API has none, although
     * Kafka's brokers send one.
     */
    static void explainRefusedProducers(DescribeProducersResponseData answer, Permissions permissions) {
        answer.topics()
                .forEach(topic -> topic.partitions().stream()
                        .filter(partition -> partition.errorCode() == Errors.TOPIC_AUTHORIZATION_FAILED.code())
                        .forEach(partition -> partition.setErrorMessage(permissions
                                .refusal(AclOperation.READ, ResourceType.TOPIC, topic.name())
                                .getMessage())));
    }

    /**
     * Adds an error message for unauthorized deletions. The message names no topic, since a caller who gave an id may
     * not be allowed to know the name.
     */
    static void explainRefusedDeletions(DeleteTopicsResponseData answer, Permissions permissions) {
        answer.responses().stream()
                .filter(topic -> topic.errorCode() == Errors.TOPIC_AUTHORIZATION_FAILED.code())
                .forEach(topic -> topic.setErrorMessage(RequiredPermission.topic(AclOperation.DELETE)
                        .refusalOfSeveral(permissions)
                        .getMessage()));
    }
}
