package io.tarry.protocol.api.access;

import io.tarry.broker.access.Rights;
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
final class SpecialRules {
    private static final String UNSEEN_TOPICS = "The group uses topics that this client may not describe.";

    private SpecialRules() {}

    static CompletableFuture<? extends ApiMessage> findCoordinator(
            Checked<FindCoordinatorRequestData> request, Rule.Next<FindCoordinatorRequestData> next) {
        Need need = switch (CoordinatorType.forId(request.body().keyType())) {
            case GROUP -> Need.group(AclOperation.DESCRIBE);
            case TRANSACTION -> Need.transactionalId(AclOperation.DESCRIBE);
            case SHARE -> Need.cluster(AclOperation.CLUSTER_ACTION);
        };
        Rules.Name<String> name = key -> need.type() == ResourceType.CLUSTER ? Rights.CLUSTER_NAME : key;
        Rule<FindCoordinatorRequestData> rule = request.version() < FindCoordinatorRequest.MIN_BATCHED_VERSION
                ? Rules.whole(need, body -> name.of(body.key()))
                : Rules.each(
                        need,
                        FindCoordinatorRequestData::coordinatorKeys,
                        name,
                        FindCoordinatorResponseData::coordinators);
        return rule.apply(request, next);
    }

    /** A producer without a transactional id needs IDEMPOTENT_WRITE on the cluster, or WRITE on some topic. */
    static CompletableFuture<? extends ApiMessage> idempotentProducer(
            Checked<InitProducerIdRequestData> request, Rule.Next<InitProducerIdRequestData> next) {
        Rights rights = request.rights();
        if (request.body().transactionalId() == null
                && !rights.allowOnCluster(AclOperation.IDEMPOTENT_WRITE)
                && !rights.allowOnAnyTopic(AclOperation.WRITE)) {
            throw Errors.CLUSTER_AUTHORIZATION_FAILED.exception();
        }
        return next.handle(request);
    }

    static void hideSettingsOfNewTopics(CreateTopicsResponseData answer, Rights rights) {
        answer.topics().stream()
                .filter(topic -> topic.errorCode() == Errors.NONE.code()
                        && !rights.allowOnTopic(AclOperation.DESCRIBE_CONFIGS, topic.name()))
                .forEach(topic -> topic.setTopicConfigErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code())
                        .setConfigs(List.of())
                        .setNumPartitions(-1)
                        .setReplicationFactor((short) -1));
    }

    static void hideUnseenTopicsOfTransactions(DescribeTransactionsResponseData answer, Rights rights) {
        answer.transactionStates()
                .forEach(state ->
                        state.topics().removeIf(topic -> !rights.allowOnTopic(AclOperation.DESCRIBE, topic.topic())));
    }

    static void hideConsumerGroupsWithUnseenTopics(ConsumerGroupDescribeResponseData answer, Rights rights) {
        answer.groups()
                .replaceAll(group -> seesAll(
                                rights,
                                group.members().stream()
                                        .flatMap(member -> Stream.of(member.assignment(), member.targetAssignment()))
                                        .flatMap(assignment -> assignment.topicPartitions().stream())
                                        .map(topic -> topic.topicName()))
                        ? group
                        : new ConsumerGroupDescribeResponseData.DescribedGroup()
                                .setGroupId(group.groupId())
                                .setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code())
                                .setErrorMessage(UNSEEN_TOPICS));
    }

    static void hideShareGroupsWithUnseenTopics(ShareGroupDescribeResponseData answer, Rights rights) {
        answer.groups()
                .replaceAll(group -> seesAll(
                                rights,
                                group.members().stream()
                                        .flatMap(member -> member.assignment().topicPartitions().stream())
                                        .map(topic -> topic.topicName()))
                        ? group
                        : new ShareGroupDescribeResponseData.DescribedGroup()
                                .setGroupId(group.groupId())
                                .setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code())
                                .setErrorMessage(UNSEEN_TOPICS));
    }

    static void hideStreamsGroupsWithUnseenTopics(StreamsGroupDescribeResponseData answer, Rights rights) {
        answer.groups()
                .replaceAll(group -> seesAll(
                                rights,
                                Stream.ofNullable(group.topology())
                                        .flatMap(topology -> Stream.ofNullable(topology.subtopologies())
                                                .flatMap(List::stream))
                                        .flatMap(SpecialRules::topicsOf))
                        ? group
                        : new StreamsGroupDescribeResponseData.DescribedGroup()
                                .setGroupId(group.groupId())
                                .setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code())
                                .setErrorMessage(UNSEEN_TOPICS));
    }

    private static Stream<String> topicsOf(StreamsGroupDescribeResponseData.Subtopology part) {
        return Stream.concat(
                Stream.of(part.sourceTopics(), part.repartitionSinkTopics()).flatMap(List::stream),
                Stream.of(part.repartitionSourceTopics(), part.stateChangelogTopics())
                        .flatMap(List::stream)
                        .map(topic -> topic.name()));
    }

    private static boolean seesAll(Rights rights, Stream<String> topics) {
        return topics.distinct().allMatch(topic -> rights.allowOnTopic(AclOperation.DESCRIBE, topic));
    }

    /** Kafka's standard error for this API has no message, although its brokers send one. */
    static void explainRefusedProducers(DescribeProducersResponseData answer, Rights rights) {
        answer.topics()
                .forEach(topic -> topic.partitions().stream()
                        .filter(partition -> partition.errorCode() == Errors.TOPIC_AUTHORIZATION_FAILED.code())
                        .forEach(partition -> partition.setErrorMessage(
                                rights.refusal(AclOperation.READ, ResourceType.TOPIC, topic.name())
                                        .getMessage())));
    }

    /** The same for deleted topics. The message names none, since a caller who gave an id may not know the name. */
    static void explainRefusedDeletions(DeleteTopicsResponseData answer, Rights rights) {
        answer.responses().stream()
                .filter(topic -> topic.errorCode() == Errors.TOPIC_AUTHORIZATION_FAILED.code())
                .forEach(topic -> topic.setErrorMessage(
                        Need.topic(AclOperation.DELETE).refusalOfSeveral(rights).getMessage()));
    }
}
