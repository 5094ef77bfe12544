package io.tarry.server.groups;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.topic.ClusterOffsets;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.coordinator.group.GroupServices;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.coordinator.share.ClusterShares;
import io.tarry.coordinator.share.state.ShareLag;
import io.tarry.server.groups.GroupDescription.Member;
import io.tarry.server.groups.GroupDescription.PartitionLag;
import io.tarry.server.ops.Futures;
import io.tarry.store.log.format.QueueId;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
public record GroupReader(GroupServices groups, Topics topics, ClusterOffsets offsets, Predicate<String> showsTopic) {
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

    /** A group, with the committed offset of each partition that it reads, and its lag there if it is a share group. */
    private record Positions(
            ListGroupsResponseData.ListedGroup group,
            List<Member> members,
            Map<Partition, OptionalLong> committed,
            Map<Partition, ShareLag> shares) {}

    /** The partitions of a shard that has no leader are left out. */
    private Stream<GroupDescription> describeAll(Predicate<String> isWanted) {
        List<ListGroupsResponseData.ListedGroup> listed =
                Futures.await(groups.admin().list(context(ApiKeys.LIST_GROUPS), new ListGroupsRequestData()))
                        .groups()
                        .stream()
                        .filter(group -> isWanted.test(group.groupId()))
                        .toList();
        Map<String, Map<Partition, ShareLag>> shares = shareLagsOf(listed.stream()
                .filter(GroupReader::isShareGroup)
                .map(ListGroupsResponseData.ListedGroup::groupId)
                .toList());
        List<Positions> all = listed.stream()
                .map(group -> positionsOf(group, shares.getOrDefault(group.groupId(), Map.of())))
                .toList();
        Map<QueueId, ClusterOffsets.Bounds> bounds = Futures.await(offsets.read(all.stream()
                .flatMap(group -> Stream.concat(group.committed().keySet().stream(), group.shares().keySet().stream()))
                .collect(Collectors.toSet())));
        return all.stream().map(group -> describe(group, bounds));
    }

    private static boolean isShareGroup(ListGroupsResponseData.ListedGroup group) {
        return GroupType.parse(group.groupType()) == GroupType.SHARE;
    }

    private Map<String, Map<Partition, ShareLag>> shareLagsOf(List<String> groupIds) {
        List<Integer> shards = IntStream.range(
                        0, groupIds.isEmpty() ? 0 : offsets.directory().layout().shardCount())
                .boxed()
                .toList();
        Optional<String> only = groupIds.size() == 1 ? Optional.of(groupIds.get(0)) : Optional.empty();
        var lags = new HashMap<String, Map<Partition, ShareLag>>();
        for (ClusterShares.Status status : Futures.await(
                        groups.sharePartitionManager().clusterShares().read(only, shards))
                .found()) {
            Partition partition =
                    topics.find(status.key().topicNumber(), status.key().index());
            if (partition != null) {
                lags.computeIfAbsent(status.key().groupId(), first -> new HashMap<>())
                        .put(partition, status.lag());
            }
        }
        return lags;
    }

    private Positions positionsOf(ListGroupsResponseData.ListedGroup group, Map<Partition, ShareLag> shares) {
        List<Member> members = GroupState.parse(group.groupState()) == GroupState.EMPTY
                ? List.of()
                : new GroupMembers(groups)
                        .of(group.groupId(), GroupType.parse(group.groupType())).stream()
                                .map(this::withoutHiddenTopics)
                                .toList();
        return new Positions(
                group, members, isShareGroup(group) ? Map.of() : committedOffsets(group.groupId(), members), shares);
    }

    private GroupDescription describe(Positions positions, Map<QueueId, ClusterOffsets.Bounds> boundsByPartition) {
        List<PartitionLag> lags = Stream.concat(
                        positions.committed().keySet().stream(), positions.shares().keySet().stream())
                .filter(partition ->
                        showsTopic.test(partition.topic().name()) && boundsByPartition.containsKey(partition.id()))
                .sorted(Comparator.comparing(
                                (Partition partition) -> partition.topic().name())
                        .thenComparingInt(Partition::index))
                .map(partition -> lagIn(partition, positions, requireNonNull(boundsByPartition.get(partition.id()))))
                .toList();
        ListGroupsResponseData.ListedGroup group = positions.group();
        return new GroupDescription(group.groupId(), group.groupType(), group.groupState(), positions.members(), lags);
    }

    private static PartitionLag lagIn(Partition partition, Positions positions, ClusterOffsets.Bounds bounds) {
        var name = new TopicPartition(partition.topic().name(), partition.index());
        ShareLag share = positions.shares().get(partition);
        if (share != null) {
            return new PartitionLag(name, OptionalLong.empty(), bounds.end(), share.lag(), share.waitingRetries());
        }
        OptionalLong committed = requireNonNull(positions.committed().get(partition));
        long nextOffset = Math.max(committed.orElse(0), bounds.start());
        return new PartitionLag(name, committed, bounds.end(), Math.max(bounds.end() - nextOffset, 0), 0);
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

    /** Includes the partitions that are assigned but have no offset yet, and leaves out those that do not exist. */
    private Map<Partition, OptionalLong> committedOffsets(String group, List<Member> members) {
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
        var existing = new HashMap<Partition, OptionalLong>();
        committed.forEach((name, offset) -> Optional.ofNullable(topics.named(name.topic()))
                .map(topic -> topic.partition(name.partition()))
                .ifPresent(partition -> existing.put(partition, offset)));
        return existing;
    }

    static GroupRequestContext context(ApiKeys api) {
        return new GroupRequestContext("tarry", InetAddress.getLoopbackAddress(), api.id, api.latestVersion());
    }
}
