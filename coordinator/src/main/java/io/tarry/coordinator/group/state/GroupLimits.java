package io.tarry.coordinator.group.state;

import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.share.ShareRequest;
import io.tarry.store.env.Clock;
import io.tarry.store.memory.StateBudget;
import io.tarry.store.monitor.ThrottledLog;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.StreamsInvalidTopologyException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.requests.ConsumerGroupHeartbeatRequest;
import org.apache.kafka.common.requests.ShareGroupHeartbeatRequest;
import org.apache.kafka.common.requests.StreamsGroupHeartbeatRequest;
import org.apache.kafka.coordinator.group.generated.OffsetCommitKey;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Limits how much state clients can create in the group coordinator. A failed check throws an {@link ApiException}. The
 * totals count only committed records, so requests in flight can exceed a limit slightly. Thread-safe.
 */
public final class GroupLimits {

    public static final int MAX_SUBSCRIPTION_BYTES = 1 << 20;
    static final int MAX_TASKS = 100_000;

    private static final Logger LOG = LoggerFactory.getLogger(GroupLimits.class);
    /** About the heap that one more group or offset takes. */
    private static final long RECORD_HEAP_BYTES = 1024;

    private final GroupsConfig config;
    private final GroupRecords records;
    private final StateBudget budget;
    private final ThrottledLog refusals;

    public GroupLimits(GroupsConfig config, GroupRecords records, StateBudget budget, Clock clock) {
        this.config = config;
        this.records = records;
        this.budget = budget;
        this.refusals = new ThrottledLog(LOG, clock::monotonicNs);
    }

    public void check(GroupRequestContext context, JoinGroupRequestData join) {
        checkIds(context.clientId(), join.groupInstanceId(), join.protocolType());
        checkSubscription(UnsyncedMembers.subscriptionBytes(join));
        checkGroup(join.groupId());
        checkGrowth(UnsyncedMembers.heapBytes(join));
    }

    public void check(GroupRequestContext context, ConsumerGroupHeartbeatRequestData heartbeat) {
        checkIds(context.clientId(), heartbeat.instanceId(), heartbeat.memberId(), heartbeat.rackId());
        checkSubscription(heartbeat.subscribedTopicNames());
        if (heartbeat.subscribedTopicRegex() != null) {
            RegexLimit.check(heartbeat.subscribedTopicRegex());
        }
        if (heartbeat.memberEpoch() == ConsumerGroupHeartbeatRequest.JOIN_GROUP_MEMBER_EPOCH) {
            checkGroup(heartbeat.groupId());
        }
    }

    public void check(GroupRequestContext context, ShareGroupHeartbeatRequestData heartbeat) {
        checkIds(context.clientId(), heartbeat.rackId());
        ShareRequest.checkMemberId(heartbeat.memberId());
        checkSubscription(heartbeat.subscribedTopicNames());
        if (heartbeat.memberEpoch() == ShareGroupHeartbeatRequest.JOIN_GROUP_MEMBER_EPOCH) {
            checkGroup(heartbeat.groupId());
        }
    }

    public void check(GroupRequestContext context, StreamsGroupHeartbeatRequestData heartbeat) {
        checkIds(
                context.clientId(),
                heartbeat.instanceId(),
                heartbeat.memberId(),
                heartbeat.rackId(),
                heartbeat.processId());
        checkSubscription(heartbeat.size(new ObjectSerializationCache(), (short) context.requestVersion()));
        if (heartbeat.topology() != null) {
            checkTasks(heartbeat.topology());
        }
        if (heartbeat.memberEpoch() == StreamsGroupHeartbeatRequest.JOIN_GROUP_MEMBER_EPOCH) {
            checkGroup(heartbeat.groupId());
        }
    }

    /**
     * Limits the number of tasks. The coordinator creates a task for each partition that a topology asks for, before
     * any topic is created, so the limit on partitions does not protect it.
     */
    private void checkTasks(StreamsGroupHeartbeatRequestData.Topology topology) {
        long largest = topology.subtopologies().stream()
                .flatMap(part -> part.repartitionSourceTopics().stream())
                .mapToLong(StreamsGroupHeartbeatRequestData.TopicInfo::partitions)
                .max()
                .orElse(0);
        if (Math.max(largest, 1) * topology.subtopologies().size() > MAX_TASKS) {
            throw new StreamsInvalidTopologyException(
                    "The topology's subtopologies times the partitions of its largest repartition topic may be at most %d. Use fewer."
                            .formatted(MAX_TASKS));
        }
    }

    public void check(OffsetCommitRequestData commit) {
        checkCommit(
                commit.groupId(),
                commit.topics().stream()
                        .flatMap(topic -> topic.partitions().stream()
                                .map(each -> new TopicPartition(topic.name(), each.partitionIndex()))));
    }

    public void check(TxnOffsetCommitRequestData commit) {
        checkCommit(
                commit.groupId(),
                commit.topics().stream()
                        .flatMap(topic -> topic.partitions().stream()
                                .map(each -> new TopicPartition(topic.name(), each.partitionIndex()))));
    }

    /** An existing group may always update offsets that it already has, even when the limits are reached. */
    private void checkCommit(String groupId, Stream<TopicPartition> partitions) {
        checkGroup(groupId);
        if (isFull() && !partitions.allMatch(partition -> hasOffset(groupId, partition))) {
            throw full();
        }
    }

    public void checkGroup(String groupId) {
        if (groupId.length() > GroupsConfig.MAX_ID_CHARS) {
            throw logged(new InvalidGroupIdException(
                    "A group id may have at most " + GroupsConfig.MAX_ID_CHARS + " characters. Shorten it."));
        }
        if (records.hasGroup(groupId)) {
            return;
        }
        if (records.groupCount() >= config.maxGroups()) {
            throw logged(new PolicyViolationException(
                    "The broker has its max.groups of %d groups. Delete some, or raise that setting."
                            .formatted(config.maxGroups())));
        }
        if (isFull()) {
            throw full();
        }
    }

    private void checkIds(@Nullable String... ids) {
        for (String id : ids) {
            if (id != null && id.length() > GroupsConfig.MAX_ID_CHARS) {
                throw logged(new InvalidRequestException(
                        "A member's client id, instance id and other names may have at most %d characters. Shorten the one that has %d."
                                .formatted(GroupsConfig.MAX_ID_CHARS, id.length())));
            }
        }
    }

    private void checkSubscription(@Nullable List<String> topicNames) {
        if (topicNames != null) {
            checkSubscription(
                    topicNames.stream().mapToLong(name -> name.length() + 1L).sum());
        }
    }

    private void checkSubscription(long bytes) {
        if (bytes > MAX_SUBSCRIPTION_BYTES) {
            throw logged(new InvalidRequestException(
                    "The member's subscription takes %d bytes, and the limit is %d. Subscribe to fewer topics."
                            .formatted(bytes, MAX_SUBSCRIPTION_BYTES)));
        }
    }

    private boolean hasOffset(String groupId, TopicPartition partition) {
        var key = new OffsetCommitKey()
                .setGroup(groupId)
                .setTopic(partition.topic())
                .setPartition(partition.partition());
        return records.hasKey(MessageUtil.toCoordinatorTypePrefixedBytes(key));
    }

    private boolean isFull() {
        return records.stateBytes() >= config.maxStateBytes()
                || !budget.hasRoom(StateBudget.Kind.GROUPS, RECORD_HEAP_BYTES);
    }

    /**
     * Checks growth that an existing group needs to keep running, such as members and assignments. This may use the
     * budget's reserve.
     */
    public void checkGrowth(long heapBytes) {
        try {
            budget.requireWithReserve(StateBudget.Kind.GROUPS, heapBytes);
        } catch (PolicyViolationException e) {
            throw logged(e);
        }
    }

    private ApiException full() {
        if (records.stateBytes() < config.maxStateBytes()) {
            return logged(budget.refusal(StateBudget.Kind.GROUPS, RECORD_HEAP_BYTES));
        }
        return logged(new PolicyViolationException(
                "Groups and their offsets fill the broker's group.state.max.bytes of %d. Delete groups, or raise that setting."
                        .formatted(config.maxStateBytes())));
    }

    /** Logs a refusal, at a limited rate, because most group responses have no field for an error message. */
    private ApiException logged(ApiException refusal) {
        refusals.warn("Refused a group's request: {}", refusal.getMessage());
        return refusal;
    }
}
