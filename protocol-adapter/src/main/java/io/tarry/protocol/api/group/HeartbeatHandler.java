package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.GroupMembership;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Keeps a classic member in its group, and notifies it of a rebalance. */
record HeartbeatHandler(GroupMembership membership) implements GroupHandler<HeartbeatRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.HEARTBEAT;
    }

    @Override
    public CompletableFuture<HeartbeatResponseData> handle(
            Request<HeartbeatRequestData> request, GroupRequestContext context) {
        return membership.heartbeat(context, request.body());
    }
}
