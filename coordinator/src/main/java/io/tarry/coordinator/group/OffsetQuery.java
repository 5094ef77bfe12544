package io.tarry.coordinator.group;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import io.tarry.coordinator.group.runtime.CoordinatorThread;
import io.tarry.coordinator.group.state.GroupRequestContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseGroup;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartitions;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopics;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.OffsetFetchRequest;
import org.apache.kafka.common.requests.OffsetFetchResponse;
import org.jspecify.annotations.Nullable;

/**
 * One fetch of a group's offsets. A topic's offsets are deleted after the topic itself, and a full disk or a commit in
 * flight can leave some behind. So every offset is fetched by its topic's current id, which keeps a new topic with the
 * same name from getting old offsets.
 */
record OffsetQuery(
        CoordinatorThread coordinator,
        Topics topics,
        GroupRequestContext context,
        OffsetFetchRequestGroup request,
        boolean requireStable) {
    /**
     * The id to fetch with for a topic that does not exist. No topic ever has this id, whereas the zero id would match
     * any topic.
     */
    private static final Uuid NO_TOPIC = Uuid.ONE_UUID;

    CompletableFuture<OffsetFetchResponseGroup> run() {
        return request.topics() == null ? ask(null).thenCompose(this::withoutDeletedTopics) : fetchListed();
    }

    private CompletableFuture<OffsetFetchResponseGroup> fetchListed() {
        boolean byId = OffsetFetchRequest.useTopicIds((short) context.requestVersion());
        var wanted = new ArrayList<OffsetFetchRequestTopics>();
        var unknown = new ArrayList<OffsetFetchResponseTopics>();
        var seen = new HashMap<String, Set<Integer>>();
        for (OffsetFetchRequestTopics asked : request.topics()) {
            Topic topic = byId ? topics.withId(asked.topicId()) : topics.named(asked.name());
            if (byId && topic == null) {
                unknown.add(unknownId(asked));
            } else {
                String name = topic == null ? asked.name() : topic.name();
                // Drop repeated partitions. A repeat adds only four bytes to the request, but would add all of the
                // offset's metadata to the response.
                Set<Integer> partitions = seen.computeIfAbsent(name, unused -> new HashSet<>());
                wanted.add(topicNow(
                        name,
                        topic,
                        asked.partitionIndexes().stream()
                                .filter(partitions::add)
                                .toList()));
            }
        }
        return ask(wanted)
                .thenApply(answer -> failed(answer) || unknown.isEmpty()
                        ? answer
                        : answer.setTopics(Stream.concat(answer.topics().stream(), unknown.stream())
                                .toList()));
    }

    /**
     * Removes the offsets of deleted topics from a fetch of all offsets. The coordinator compares topic ids only for
     * partitions that a request lists, so this fetches again with the partitions that were found.
     */
    private CompletableFuture<OffsetFetchResponseGroup> withoutDeletedTopics(OffsetFetchResponseGroup all) {
        if (failed(all) || all.topics().isEmpty()) {
            return completedFuture(all);
        }
        var wanted = new ArrayList<OffsetFetchRequestTopics>();
        var committedAsNone = new HashSet<TopicPartition>();
        for (OffsetFetchResponseTopics found : all.topics()) {
            Topic topic = topics.named(found.name());
            if (topic != null) {
                wanted.add(topicNow(
                        found.name(),
                        topic,
                        found.partitions().stream()
                                .map(OffsetFetchResponsePartitions::partitionIndex)
                                .toList()));
                found.partitions().stream()
                        .filter(OffsetQuery::hasNoOffset)
                        .forEach(partition ->
                                committedAsNone.add(new TopicPartition(found.name(), partition.partitionIndex())));
            }
        }
        return ask(wanted).thenApply(answer -> {
            for (OffsetFetchResponseTopics topic : answer.topics()) {
                topic.partitions()
                        .removeIf(partition -> hasNoOffset(partition)
                                && !committedAsNone.contains(
                                        new TopicPartition(topic.name(), partition.partitionIndex())));
            }
            return answer.setTopics(answer.topics().stream()
                    .filter(topic -> !topic.partitions().isEmpty())
                    .toList());
        });
    }

    private CompletableFuture<OffsetFetchResponseGroup> ask(@Nullable List<OffsetFetchRequestTopics> wanted) {
        OffsetFetchRequestGroup query = new OffsetFetchRequestGroup()
                .setGroupId(request.groupId())
                .setMemberId(request.memberId())
                .setMemberEpoch(request.memberEpoch())
                .setTopics(wanted);
        return coordinator.call(groups -> groups.fetchOffsets(context, query, requireStable));
    }

    private static OffsetFetchRequestTopics topicNow(String name, @Nullable Topic topic, List<Integer> partitions) {
        return new OffsetFetchRequestTopics()
                .setName(name)
                .setTopicId(topic == null ? NO_TOPIC : topic.id())
                .setPartitionIndexes(partitions);
    }

    private static OffsetFetchResponseTopics unknownId(OffsetFetchRequestTopics asked) {
        return new OffsetFetchResponseTopics()
                .setTopicId(asked.topicId())
                .setPartitions(asked.partitionIndexes().stream()
                        .map(index -> new OffsetFetchResponsePartitions()
                                .setPartitionIndex(index)
                                .setCommittedOffset(OffsetFetchResponse.INVALID_OFFSET)
                                .setErrorCode(Errors.UNKNOWN_TOPIC_ID.code()))
                        .toList());
    }

    private static boolean failed(OffsetFetchResponseGroup answer) {
        return answer.errorCode() != Errors.NONE.code();
    }

    private static boolean hasNoOffset(OffsetFetchResponsePartitions partition) {
        return partition.committedOffset() == OffsetFetchResponse.INVALID_OFFSET
                && partition.errorCode() == Errors.NONE.code();
    }
}
