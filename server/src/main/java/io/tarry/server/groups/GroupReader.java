package io.tarry.server.groups;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.coordinator.group.GroupServices;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.coordinator.share.state.ShareLag;
import io.tarry.server.groups.GroupDescription.Member;
import io.tarry.server.groups.GroupDescription.PartitionLag;
import io.tarry.server.ops.Futures;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * Describes the leader's groups. Its methods wait for the coordinator.
 *
 * @param showsTopic says by a topic's name whether the caller may see it. Other topics are left out, also of the sums.
 */
public record GroupReader(GroupServices groups, Topics topics, Predicate<String> showsTopic) {
    /** Returns the totals of the groups whose names are wanted, with the largest lag first. */
    public List<GroupDescription.Totals> totals(Predicate<String> isWanted) {
        return describeAll(isWanted)
                .map(GroupDescription::totals)
                .sorted(Comparator.comparingLong(GroupDescription.Totals::lag)
                        .reversed()
                        .thenComparing(GroupDescription.Totals::name))
                .toList();
    }

    public Optional<GroupDescription> describe(String name) {
        return describeAll(name::equals).findAny();
    }

    private Stream<GroupDescription> describeAll(Predicate<String> isWanted) {
        Map<String, Map<Partition, ShareLag>> shares =
                groups.sharePartitionManager().partitions().lags();
        return Futures.await(groups.admin().list(context(ApiKeys.LIST_GROUPS), new ListGroupsRequestData()))
                .groups()
                .stream()
                .filter(group -> isWanted.test(group.groupId()))
                .map(group -> describe(group, shares.getOrDefault(group.groupId(), Map.of())));
    }

    private GroupDescription describe(ListGroupsResponseData.ListedGroup group, Map<Partition, ShareLag> shares) {
        GroupType type = GroupType.parse(group.groupType());
        List<Member> members = GroupState.parse(group.groupState()) == GroupState.EMPTY
                ? List.of()
                : new GroupMembers(groups)
                        .of(group.groupId(), type).stream()
                                .map(this::withoutHiddenTopics)
                                .toList();
        Stream<PartitionLag> lags =
                type == GroupType.SHARE ? shareLags(shares) : consumerLags(group.groupId(), members);
        return new GroupDescription(
                group.groupId(),
                group.groupType(),
                group.groupState(),
                members,
                lags.filter(each -> showsTopic.test(each.partition().topic()))
                        .sorted(Comparator.comparing(
                                        (PartitionLag each) -> each.partition().topic())
                                .thenComparingInt(each -> each.partition().partition()))
                        .toList());
    }

    private Member withoutHiddenTopics(Member member) {
        return new Member(
                member.id(),
                member.clientId(),
                member.host(),
                member.assigned().stream()
                        .filter(each -> showsTopic.test(each.topic()))
                        .toList());
    }

    private static Stream<PartitionLag> shareLags(Map<Partition, ShareLag> shares) {
        return shares.entrySet().stream()
                .map(each -> new PartitionLag(
                        new TopicPartition(
                                each.getKey().topic().name(), each.getKey().index()),
                        OptionalLong.empty(),
                        each.getKey().endOffset(),
                        each.getValue().lag(),
                        each.getValue().waitingRetries()));
    }

    private Stream<PartitionLag> consumerLags(String group, List<Member> members) {
        var committed = new HashMap<TopicPartition, OptionalLong>();
        members.forEach(member -> member.assigned().forEach(each -> committed.put(each, OptionalLong.empty())));
        var all = new OffsetFetchRequestGroup().setGroupId(group).setTopics(null);
        for (var topic : Futures.await(
                        groups.offsets().fetch(context(ApiKeys.OFFSET_FETCH), all, /* requireStable= */ false))
                .topics()) {
            for (var position : topic.partitions()) {
                if (position.committedOffset() >= 0) {
                    committed.put(
                            new TopicPartition(topic.name(), position.partitionIndex()),
                            OptionalLong.of(position.committedOffset()));
                }
            }
        }
        return committed.entrySet().stream().flatMap(each -> lagIn(each.getKey(), each.getValue()).stream());
    }

    /** Returns empty if the partition does not exist. */
    private Optional<PartitionLag> lagIn(TopicPartition name, OptionalLong committed) {
        return Optional.ofNullable(topics.named(name.topic()))
                .map(topic -> topic.partition(name.partition()))
                .map(partition -> {
                    long nextOffset = Math.max(committed.orElse(0), partition.startOffset());
                    long endOffset = partition.endOffset();
                    return new PartitionLag(name, committed, endOffset, Math.max(endOffset - nextOffset, 0), 0);
                });
    }

    static GroupRequestContext context(ApiKeys api) {
        return new GroupRequestContext("tarry", InetAddress.getLoopbackAddress(), api.id, api.latestVersion());
    }
}
