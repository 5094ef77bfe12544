package io.tarry.coordinator.group;

import io.tarry.coordinator.group.runtime.CoordinatorThread;
import io.tarry.coordinator.group.state.GroupLimits;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.coordinator.group.state.UnsyncedMembers;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.internals.BufferSupplier;

/**
 * Handles group membership: joins, heartbeats and leaves, in both the classic protocol and the KIP-848 protocol.
 * Thread-safe.
 */
public final class GroupMembership {
    private final CoordinatorThread coordinator;
    private final GroupLimits limits;
    private final UnsyncedMembers unsynced;

    GroupMembership(CoordinatorThread coordinator, GroupLimits limits, UnsyncedMembers unsynced) {
        this.unsynced = unsynced;
        this.coordinator = coordinator;
        this.limits = limits;
    }

    /** Completes when all members have joined the rebalance. */
    public CompletableFuture<JoinGroupResponseData> join(GroupRequestContext context, JoinGroupRequestData request) {
        unsynced.forgetExpired();
        limits.check(context, request);
        return unsynced.track(
                request, coordinator.call(groups -> groups.joinGroup(context, request, BufferSupplier.NO_CACHING)));
    }

    /** Completes when the leader's assignment has committed. */
    public CompletableFuture<SyncGroupResponseData> sync(GroupRequestContext context, SyncGroupRequestData request) {
        return coordinator
                .call(groups -> groups.syncGroup(context, request, BufferSupplier.NO_CACHING))
                .thenApply(answer -> {
                    if (answer.errorCode() == Errors.NONE.code()) {
                        unsynced.forget(request.groupId(), request.memberId());
                    }
                    return answer;
                });
    }

    public CompletableFuture<HeartbeatResponseData> heartbeat(
            GroupRequestContext context, HeartbeatRequestData request) {
        return coordinator.call(groups -> groups.heartbeat(context, request));
    }

    public CompletableFuture<LeaveGroupResponseData> leave(GroupRequestContext context, LeaveGroupRequestData request) {
        return coordinator.call(groups -> groups.leaveGroup(context, request)).thenApply(answer -> {
            answer.members().forEach(member -> unsynced.forget(request.groupId(), member.memberId()));
            return answer;
        });
    }

    /** Handles the only request of the KIP-848 protocol, which replaces join, sync, heartbeat and leave. */
    public CompletableFuture<ConsumerGroupHeartbeatResponseData> heartbeat(
            GroupRequestContext context, ConsumerGroupHeartbeatRequestData request) {
        limits.check(context, request);
        return coordinator.call(groups -> groups.consumerGroupHeartbeat(context, request));
    }
}
