package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.Groups;
import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.Features;
import java.util.List;

/** The list of group APIs. */
public final class GroupHandlers {
    /** Says that KIP-848's protocol is on. */
    public static final Features.Feature FEATURE = new Features.Feature("group.version", 1, 1, 1);

    private GroupHandlers() {}

    public static List<ApiHandler<?>> of(int nodeId, Groups groups) {
        return List.of(
                new FindCoordinatorHandler(nodeId),
                new JoinGroupHandler(groups.membership()),
                new SyncGroupHandler(groups.membership()),
                new HeartbeatHandler(groups.membership()),
                new LeaveGroupHandler(groups.membership()),
                new ConsumerGroupHeartbeatHandler(groups.membership()),
                new OffsetCommitHandler(groups.offsets()),
                new OffsetFetchHandler(groups.offsets()),
                new OffsetDeleteHandler(groups.offsets()),
                new ListGroupsHandler(groups.admin()),
                new DescribeGroupsHandler(groups.admin()),
                new ConsumerGroupDescribeHandler(groups.admin()),
                new DeleteGroupsHandler(groups.admin()));
    }
}
