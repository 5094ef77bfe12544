package io.tarry.protocol.api.access;

import io.tarry.protocol.api.support.AuthorizedRequest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData.AlterShareGroupOffsetsResponsePartition;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData.AlterShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData.DeleteShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponseGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponsePartition;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/**
 * Checks topic permissions for the APIs on share group offsets. These need their own rules because Kafka's standard
 * error response for them has no list of topics.
 */
final class ShareOffsetRules {
    private static final short REFUSED = Errors.TOPIC_AUTHORIZATION_FAILED.code();

    private ShareOffsetRules() {}

    /** A topic that the client may not describe gets an error if the request named it, and is otherwise omitted. */
    static CompletableFuture<? extends ApiMessage> describe(
            AuthorizedRequest<DescribeShareGroupOffsetsRequestData> request,
            AccessRule.Next<DescribeShareGroupOffsetsRequestData> next) {
        Set<String> askedByName = request.body().groups().stream()
                .flatMap(group -> Stream.ofNullable(group.topics()))
                .flatMap(List::stream)
                .map(topic -> topic.topicName())
                .collect(Collectors.toSet());
        Predicate<DescribeShareGroupOffsetsResponseTopic> unauthorized =
                topic -> !request.permissions().allowOnTopic(AclOperation.DESCRIBE, topic.topicName());
        return next.handle(request).thenApply(found -> {
            var answer = (DescribeShareGroupOffsetsResponseData) found.duplicate();
            for (DescribeShareGroupOffsetsResponseGroup group : answer.groups()) {
                group.topics().removeIf(unauthorized.and(topic -> !askedByName.contains(topic.topicName())));
                group.topics().stream().filter(unauthorized).forEach(ShareOffsetRules::refuse);
            }
            return answer;
        });
    }

    private static void refuse(DescribeShareGroupOffsetsResponseTopic topic) {
        topic.setTopicId(Uuid.ZERO_UUID)
                .partitions()
                .replaceAll(partition -> new DescribeShareGroupOffsetsResponsePartition()
                        .setPartitionIndex(partition.partitionIndex())
                        .setStartOffset(-1)
                        .setErrorCode(REFUSED)
                        .setErrorMessage(Errors.TOPIC_AUTHORIZATION_FAILED.message()));
    }

    static CompletableFuture<? extends ApiMessage> alter(
            AuthorizedRequest<AlterShareGroupOffsetsRequestData> request,
            AccessRule.Next<AlterShareGroupOffsetsRequestData> next) {
        var split = split(request, request.body().topics(), topic -> topic.topicName());
        var allowed = AccessRules.with(request.body(), AlterShareGroupOffsetsRequestData::topics, split.allowed());
        return next.handle(request.withBody(allowed)).thenApply(found -> {
            var answer = (AlterShareGroupOffsetsResponseData) found.duplicate();
            if (answer.errorCode() == Errors.NONE.code()) {
                split.refused()
                        .forEach(topic -> answer.responses()
                                .add(new AlterShareGroupOffsetsResponseTopic()
                                        .setTopicName(topic.topicName())
                                        .setPartitions(topic.partitions().stream()
                                                .map(each -> new AlterShareGroupOffsetsResponsePartition()
                                                        .setPartitionIndex(each.partitionIndex())
                                                        .setErrorCode(REFUSED))
                                                .toList())));
            }
            return answer;
        });
    }

    static CompletableFuture<? extends ApiMessage> delete(
            AuthorizedRequest<DeleteShareGroupOffsetsRequestData> request,
            AccessRule.Next<DeleteShareGroupOffsetsRequestData> next) {
        var split = split(request, request.body().topics(), topic -> topic.topicName());
        var allowed = AccessRules.with(request.body(), DeleteShareGroupOffsetsRequestData::topics, split.allowed());
        return next.handle(request.withBody(allowed)).thenApply(found -> {
            var answer = (DeleteShareGroupOffsetsResponseData) found.duplicate();
            if (answer.errorCode() == Errors.NONE.code()) {
                split.refused()
                        .forEach(topic -> answer.responses()
                                .add(new DeleteShareGroupOffsetsResponseTopic()
                                        .setTopicName(topic.topicName())
                                        .setErrorCode(REFUSED)));
            }
            return answer;
        });
    }

    private record Split<T>(List<T> allowed, List<T> refused) {}

    private static <T> Split<T> split(AuthorizedRequest<?> request, Collection<T> topics, Function<T, String> name) {
        var split = new Split<T>(new ArrayList<>(), new ArrayList<>());
        topics.forEach(topic -> (request.permissions().allowOnTopic(AclOperation.READ, name.apply(topic))
                        ? split.allowed()
                        : split.refused())
                .add(topic));
        return split;
    }
}
