package io.tarry.coordinator.group;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.access.Permissions;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import io.tarry.coordinator.group.runtime.CoordinatorThread;
import io.tarry.coordinator.group.state.GroupLimits;
import io.tarry.coordinator.group.state.GroupRequestContext;
import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestPartition;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestTopic;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseGroup;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.OffsetCommitResponse;
import org.apache.kafka.common.requests.OffsetDeleteResponse;
import org.apache.kafka.common.requests.TxnOffsetCommitResponse;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.utils.internals.BufferSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Commits, fetches and deletes the offsets of groups. Kafka's coordinator stores an offset by topic name. To keep a
 * re-created topic from inheriting old offsets, each commit also carries the topic id, and {@link OffsetQuery} fetches
 * by that id. Thread-safe.
 */
public final class CommittedOffsets {
    private final CoordinatorThread coordinator;
    private final GroupLimits limits;
    private final Topics topics;

    CommittedOffsets(CoordinatorThread coordinator, GroupLimits limits, Topics topics) {
        this.coordinator = coordinator;
        this.limits = limits;
        this.topics = topics;
    }

    /** Commits the offsets of the partitions that exist. The caller must not use the request afterwards. */
    public CompletableFuture<OffsetCommitResponseData> commit(
            GroupRequestContext context, OffsetCommitRequestData request) {
        boolean byId = OffsetCommitResponse.useTopicIds((short) context.requestVersion());
        OffsetCommitResponse.Builder response = OffsetCommitResponse.newBuilder(byId);
        var known = new ArrayList<OffsetCommitRequestTopic>();
        for (OffsetCommitRequestTopic asked : request.topics()) {
            Topic topic = byId ? topics.withId(asked.topicId()) : topics.named(asked.name());
            Errors missing = byId && topic == null ? Errors.UNKNOWN_TOPIC_ID : Errors.UNKNOWN_TOPIC_OR_PARTITION;
            var partitions = new ArrayList<OffsetCommitRequestPartition>();
            for (OffsetCommitRequestPartition partition : asked.partitions()) {
                if (has(topic, partition.partitionIndex())) {
                    partitions.add(partition);
                } else {
                    response.addPartition(asked.topicId(), asked.name(), partition.partitionIndex(), missing);
                }
            }
            if (topic != null && !partitions.isEmpty()) {
                known.add(new OffsetCommitRequestTopic()
                        .setTopicId(topic.id())
                        .setName(topic.name())
                        .setPartitions(partitions));
            }
        }
        if (known.isEmpty()) {
            return completedFuture(response.build().data());
        }
        OffsetCommitRequestData commit = new OffsetCommitRequestData()
                .setGroupId(request.groupId())
                .setMemberId(request.memberId())
                .setGroupInstanceId(request.groupInstanceId())
                .setGenerationIdOrMemberEpoch(request.generationIdOrMemberEpoch())
                .setRetentionTimeMs(request.retentionTimeMs())
                .setTopics(known);
        limits.check(commit);
        return coordinator
                .call(groups -> groups.commitOffsets(context, commit, BufferSupplier.NO_CACHING))
                .thenApply(committed -> response.merge(committed).build().data());
    }

    /** Like {@link #commit}, but the offsets take effect only when the producer's transaction commits. */
    public CompletableFuture<TxnOffsetCommitResponseData> commitInTransaction(
            GroupRequestContext context, TxnOffsetCommitRequestData request) {
        boolean byId = TxnOffsetCommitResponse.useTopicIds((short) context.requestVersion());
        TxnOffsetCommitResponse.Builder response = TxnOffsetCommitResponse.newBuilder(byId);
        var known = new ArrayList<TxnOffsetCommitRequestTopic>();
        for (TxnOffsetCommitRequestTopic asked : request.topics()) {
            Topic topic = byId ? topics.withId(asked.topicId()) : topics.named(asked.name());
            Errors missing = byId && topic == null ? Errors.UNKNOWN_TOPIC_ID : Errors.UNKNOWN_TOPIC_OR_PARTITION;
            var partitions = new ArrayList<TxnOffsetCommitRequestPartition>();
            for (TxnOffsetCommitRequestPartition partition : asked.partitions()) {
                if (has(topic, partition.partitionIndex())) {
                    partitions.add(partition);
                } else {
                    response.addPartition(asked.topicId(), asked.name(), partition.partitionIndex(), missing);
                }
            }
            if (topic != null && !partitions.isEmpty()) {
                known.add(new TxnOffsetCommitRequestTopic()
                        .setTopicId(topic.id())
                        .setName(topic.name())
                        .setPartitions(partitions));
            }
        }
        if (known.isEmpty()) {
            return completedFuture(response.build().data());
        }
        TxnOffsetCommitRequestData commit = new TxnOffsetCommitRequestData()
                .setTransactionalId(request.transactionalId())
                .setProducerId(request.producerId())
                .setProducerEpoch(request.producerEpoch())
                .setGroupId(request.groupId())
                .setMemberId(request.memberId())
                .setGroupInstanceId(request.groupInstanceId())
                .setGenerationIdOrMemberEpoch(request.generationIdOrMemberEpoch())
                .setTopics(known);
        limits.check(commit);
        return coordinator
                .call(groups -> groups.commitTransactionalOffsets(context, commit, BufferSupplier.NO_CACHING))
                .thenApply(committed -> response.merge(committed).build().data());
    }

    /**
     * Fetches the offsets of the partitions that the request lists, or all of the group's offsets if it has no list.
     */
    public CompletableFuture<OffsetFetchResponseGroup> fetch(
            GroupRequestContext context, OffsetFetchRequestGroup request, boolean requireStable) {
        Permissions permissions = context.permissions();
        if (!permissions.allow(AclOperation.DESCRIBE, ResourceType.GROUP, request.groupId())) {
            return CompletableFuture.failedFuture(Errors.GROUP_AUTHORIZATION_FAILED.exception());
        }
        boolean asksForAll = request.topics() == null;
        return new OffsetQuery(coordinator, topics, context, request, requireStable)
                .run()
                .thenApply(answer -> permissions.areEnforced()
                        ? hideUnauthorizedTopics(answer.duplicate(), permissions, asksForAll)
                        : answer);
    }

    /**
     * Hides the topics that the client may not describe. They get an authorization error if the client named them, and
     * are otherwise omitted.
     */
    private OffsetFetchResponseGroup hideUnauthorizedTopics(
            OffsetFetchResponseGroup answer, Permissions permissions, boolean asksForAll) {
        for (var each = answer.topics().iterator(); each.hasNext(); ) {
            var committed = each.next();
            Topic byId = topics.withId(committed.topicId());
            String name = byId == null ? committed.name() : byId.name();
            if (name.isEmpty() || permissions.allowOnTopic(AclOperation.DESCRIBE, name)) {
                continue;
            }
            if (asksForAll) {
                each.remove();
            } else {
                committed
                        .partitions()
                        .forEach(partition -> partition
                                .setCommittedOffset(-1)
                                .setCommittedLeaderEpoch(-1)
                                .setMetadata("")
                                .setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code()));
            }
        }
        return answer;
    }

    public CompletableFuture<OffsetDeleteResponseData> delete(
            GroupRequestContext context, OffsetDeleteRequestData request) {
        var response = new OffsetDeleteResponse.Builder();
        var known = new OffsetDeleteRequestData().setGroupId(request.groupId());
        for (OffsetDeleteRequestTopic asked : request.topics()) {
            Topic topic = topics.named(asked.name());
            boolean allowed = context.permissions().allowOnTopic(AclOperation.READ, asked.name());
            var partitions = new ArrayList<OffsetDeleteRequestPartition>();
            for (OffsetDeleteRequestPartition partition : asked.partitions()) {
                if (!allowed) {
                    response.addPartition(asked.name(), partition.partitionIndex(), Errors.TOPIC_AUTHORIZATION_FAILED);
                } else if (has(topic, partition.partitionIndex())) {
                    partitions.add(partition);
                } else {
                    response.addPartition(asked.name(), partition.partitionIndex(), Errors.UNKNOWN_TOPIC_OR_PARTITION);
                }
            }
            if (!partitions.isEmpty()) {
                known.topics()
                        .add(new OffsetDeleteRequestTopic()
                                .setName(asked.name())
                                .setPartitions(partitions));
            }
        }
        return coordinator
                .call(groups -> groups.deleteOffsets(context, known, BufferSupplier.NO_CACHING))
                .thenApply(deleted -> response.merge(deleted).build().data());
    }

    private static boolean has(@Nullable Topic topic, int partition) {
        return topic != null && topic.partition(partition) != null;
    }
}
