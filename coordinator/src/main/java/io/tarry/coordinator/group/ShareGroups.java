package io.tarry.coordinator.group;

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

/** The members of share groups, and what an administrator can do with their offsets. Thread-safe. */
public final class ShareGroups {
    private final Coordinator coordinator;
    private final GroupLimits limits;

    ShareGroups(Coordinator coordinator, GroupLimits limits) {
        this.coordinator = coordinator;
        this.limits = limits;
    }

    public CompletableFuture<ShareGroupHeartbeatResponseData> heartbeat(
            Caller caller, ShareGroupHeartbeatRequestData request) {
        limits.check(caller, request);
        return coordinator.ask(groups -> groups.shareGroupHeartbeat(caller, request));
    }

    public CompletableFuture<List<ShareGroupDescribeResponseData.DescribedGroup>> describe(
            Caller caller, List<String> groupIds) {
        return coordinator.ask(groups ->
                groups.shareGroupDescribe(caller, groupIds.stream().distinct().toList()));
    }

    /** With no list of topics, describes all that the group has. */
    public CompletableFuture<DescribeShareGroupOffsetsResponseGroup> describeOffsets(
            Caller caller, DescribeShareGroupOffsetsRequestGroup request) {
        return coordinator.ask(groups -> request.topics() == null
                ? groups.describeShareGroupAllOffsets(caller, request)
                : groups.describeShareGroupOffsets(caller, request));
    }

    /** Has a group with no members start afresh, with no delivery counts and no back-offs. Makes it if need be. */
    public CompletableFuture<AlterShareGroupOffsetsResponseData> alterOffsets(
            Caller caller, AlterShareGroupOffsetsRequestData request) {
        limits.checkGroup(request.groupId());
        if (request.topics().stream()
                .flatMap(topic -> topic.partitions().stream())
                .anyMatch(each -> each.startOffset() < 0)) {
            throw new InvalidRequestException(
                    "A start offset cannot be negative. To have none, delete the group's offsets.");
        }
        return coordinator.ask(groups -> groups.alterShareGroupOffsets(caller, request.groupId(), request));
    }

    public CompletableFuture<DeleteShareGroupOffsetsResponseData> deleteOffsets(
            Caller caller, DeleteShareGroupOffsetsRequestData request) {
        return coordinator.ask(groups -> groups.deleteShareGroupOffsets(caller, request));
    }
}
