package io.tarry.server.ops;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import io.tarry.coordinator.group.Caller;
import io.tarry.coordinator.group.Groups;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.protocol.ApiKeys;

/** How many offsets lie between what a group has committed and the ends of those partitions. */
public record GroupLag(String group, String state, long lag) {
    /** All groups, the furthest behind first. */
    public static List<GroupLag> ofAll(Groups groups, Topics topics) {
        return Futures.await(groups.admin().list(caller(ApiKeys.LIST_GROUPS), new ListGroupsRequestData()))
                .groups()
                .stream()
                .map(group -> new GroupLag(group.groupId(), group.groupState(), lagOf(group.groupId(), groups, topics)))
                .sorted(Comparator.comparingLong(GroupLag::lag).reversed().thenComparing(GroupLag::group))
                .toList();
    }

    private static long lagOf(String group, Groups groups, Topics topics) {
        var all = new OffsetFetchRequestGroup().setGroupId(group).setTopics(null);
        long lag = 0;
        for (var committed : Futures.await(
                        groups.offsets().fetch(caller(ApiKeys.OFFSET_FETCH), all, /* requireStable= */ false))
                .topics()) {
            Topic topic = topics.named(committed.name());
            for (var position : committed.partitions()) {
                Partition partition = topic == null ? null : topic.partition(position.partitionIndex());
                if (partition != null && position.committedOffset() >= 0) {
                    lag += Math.max(
                            partition.endOffset() - Math.max(position.committedOffset(), partition.startOffset()), 0);
                }
            }
        }
        return lag;
    }

    private static Caller caller(ApiKeys api) {
        return new Caller("tarry", InetAddress.getLoopbackAddress(), api.id, api.latestVersion());
    }
}
