package io.tarry.protocol.api.group;

import io.tarry.broker.Broker;
import io.tarry.coordinator.group.GroupServices;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Features;
import java.util.List;

/** Lists the handlers of the group APIs. */
public final class GroupHandlers {
    /** The feature levels that enable the protocols of KIP-848, KIP-932 and KIP-1071. */
    public static final List<Features.Feature> FEATURES = List.of(
            new Features.Feature("group.version", 1, 1, 1),
            new Features.Feature("share.version", 1, 1, 1),
            new Features.Feature("streams.version", 1, 1, 1));

    private GroupHandlers() {}

    public static List<ApiHandler<?>> of(Broker broker, GroupServices groups) {
        return List.of(
                new FindCoordinatorHandler(broker),
                new JoinGroupHandler(groups.membership()),
                new SyncGroupHandler(groups.membership()),
                new HeartbeatHandler(groups.membership()),
                new LeaveGroupHandler(groups.membership()),
                new ConsumerGroupHeartbeatHandler(groups.membership()),
                new StreamsGroupHeartbeatHandler(groups.streams()),
                new StreamsGroupDescribeHandler(groups.streams()),
                new ShareGroupHeartbeatHandler(groups.shares()),
                new ShareGroupDescribeHandler(groups.shares()),
                new DescribeShareGroupOffsetsHandler(groups.shares()),
                new AlterShareGroupOffsetsHandler(groups.shares()),
                new DeleteShareGroupOffsetsHandler(groups.shares()),
                new ShareFetchHandler(
                        groups.sharePartitionManager(), broker.access().quotas()),
                new ShareAcknowledgeHandler(groups.sharePartitionManager()),
                new OffsetCommitHandler(groups.offsets()),
                new TxnOffsetCommitHandler(groups.offsets()),
                new OffsetFetchHandler(groups.offsets()),
                new OffsetDeleteHandler(groups.offsets()),
                new ListGroupsHandler(groups.admin()),
                new DescribeGroupsHandler(groups.admin()),
                new ConsumerGroupDescribeHandler(groups.admin()),
                new DeleteGroupsHandler(groups.admin()));
    }
}
