package io.tarry.coordinator.group;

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

/** Joining, staying in and leaving a group, by the classic protocol and by KIP-848's. Thread-safe. */
public final class Membership {
    private final Coordinator coordinator;
    private final GroupLimits limits;
    private final UnsyncedMembers unsynced;

    Membership(Coordinator coordinator, GroupLimits limits, UnsyncedMembers unsynced) {
        this.unsynced = unsynced;
        this.coordinator = coordinator;
        this.limits = limits;
    }

    /** Completes when the rebalance has all its members. */
    public CompletableFuture<JoinGroupResponseData> join(Caller caller, JoinGroupRequestData request) {
        unsynced.forgetExpired();
        limits.check(caller, request);
        return unsynced.track(
                request, coordinator.ask(groups -> groups.joinGroup(caller, request, BufferSupplier.NO_CACHING)));
    }

    /** Completes when the leader's assignment has committed. */
    public CompletableFuture<SyncGroupResponseData> sync(Caller caller, SyncGroupRequestData request) {
        return coordinator
                .ask(groups -> groups.syncGroup(caller, request, BufferSupplier.NO_CACHING))
                .thenApply(answer -> {
                    if (answer.errorCode() == Errors.NONE.code()) {
                        unsynced.forget(request.groupId(), request.memberId());
                    }
                    return answer;
                });
    }

    public CompletableFuture<HeartbeatResponseData> heartbeat(Caller caller, HeartbeatRequestData request) {
        return coordinator.ask(groups -> groups.heartbeat(caller, request));
    }

    public CompletableFuture<LeaveGroupResponseData> leave(Caller caller, LeaveGroupRequestData request) {
        return coordinator.ask(groups -> groups.leaveGroup(caller, request)).thenApply(answer -> {
            answer.members().forEach(member -> unsynced.forget(request.groupId(), member.memberId()));
            return answer;
        });
    }

    /** KIP-848's one request, which does the work of all four above. */
    public CompletableFuture<ConsumerGroupHeartbeatResponseData> heartbeat(
            Caller caller, ConsumerGroupHeartbeatRequestData request) {
        limits.check(caller, request);
        return coordinator.ask(groups -> groups.consumerGroupHeartbeat(caller, request));
    }
}
