package io.tarry.coordinator.group;

import io.tarry.coordinator.group.runtime.CoordinatorThread;
import io.tarry.coordinator.group.state.GroupLimits;
import io.tarry.coordinator.group.state.GroupRequestContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData.DescribeShareGroupOffsetsRequestGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponseGroup;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;

/** Handles the membership of share groups, and administrative requests about their offsets. Thread-safe. */
public final class ShareGroups {
    private final CoordinatorThread coordinator;
    private final GroupLimits limits;

    ShareGroups(CoordinatorThread coordinator, GroupLimits limits) {
        this.coordinator = coordinator;
        this.limits = limits;
    }

    public CompletableFuture<ShareGroupHeartbeatResponseData> heartbeat(
            GroupRequestContext context, ShareGroupHeartbeatRequestData request) {
        limits.check(context, request);
        return coordinator.call(groups -> groups.shareGroupHeartbeat(context, request));
    }

    public CompletableFuture<List<ShareGroupDescribeResponseData.DescribedGroup>> describe(
            GroupRequestContext context, List<String> groupIds) {
        return coordinator.call(groups ->
                groups.shareGroupDescribe(context, groupIds.stream().distinct().toList()));
    }

    /** Describes the offsets of the listed topics, or of all the group's topics if the request has no list. */
    public CompletableFuture<DescribeShareGroupOffsetsResponseGroup> describeOffsets(
            GroupRequestContext context, DescribeShareGroupOffsetsRequestGroup request) {
        return coordinator.call(groups -> request.topics() == null
                ? groups.describeShareGroupAllOffsets(context, request)
                : groups.describeShareGroupOffsets(context, request));
    }

    /**
     * Resets the start offsets of a group that has no members, and clears its delivery counts and back-offs in those
     * partitions. Creates the group if it does not exist.
     */
    public CompletableFuture<AlterShareGroupOffsetsResponseData> alterOffsets(
            GroupRequestContext context, AlterShareGroupOffsetsRequestData request) {
        limits.checkGroup(request.groupId());
        if (request.topics().stream()
                .flatMap(topic -> topic.partitions().stream())
                .anyMatch(each -> each.startOffset() < 0)) {
            throw new InvalidRequestException(
                    "A start offset cannot be negative. To have none, delete the group's offsets.");
        }
        return coordinator.call(groups -> groups.alterShareGroupOffsets(context, request.groupId(), request));
    }

    public CompletableFuture<DeleteShareGroupOffsetsResponseData> deleteOffsets(
            GroupRequestContext context, DeleteShareGroupOffsetsRequestData request) {
        return coordinator.call(groups -> groups.deleteShareGroupOffsets(context, request));
    }
}
