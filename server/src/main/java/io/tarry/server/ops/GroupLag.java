package io.tarry.server.ops;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import io.tarry.coordinator.group.GroupServices;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.coordinator.share.state.ShareLag;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * The lag of one group: how many offsets lie between its committed offsets and the ends of those partitions. For a
 * share group, the lag is the number of unfinished records.
 *
 * @param waitingRetries how many of a share group's records are waiting for their retry backoff
 */
public record GroupLag(String group, String type, String state, long lag, long waitingRetries) {
    public boolean isShareGroup() {
        return type.equalsIgnoreCase(GroupType.SHARE.toString());
    }
    /** Returns the lag of every group, largest first. */
    public static List<GroupLag> ofAll(GroupServices groups, Topics topics) {
        Map<String, ShareLag> shares =
                groups.sharePartitionManager().partitions().lags();
        return Futures.await(groups.admin().list(caller(ApiKeys.LIST_GROUPS), new ListGroupsRequestData()))
                .groups()
                .stream()
                .map(group -> {
                    ShareLag share = shares.get(group.groupId());
                    long lag = share == null ? lagOf(group.groupId(), groups, topics) : share.lag();
                    return new GroupLag(
                            group.groupId(),
                            group.groupType(),
                            group.groupState(),
                            lag,
                            share == null ? 0 : share.waitingRetries());
                })
                .sorted(Comparator.comparingLong(GroupLag::lag).reversed().thenComparing(GroupLag::group))
                .toList();
    }

    private static long lagOf(String group, GroupServices groups, Topics topics) {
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

    private static GroupRequestContext caller(ApiKeys api) {
        return new GroupRequestContext("tarry", InetAddress.getLoopbackAddress(), api.id, api.latestVersion());
    }
}
