package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.GroupMembership;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * Handles a KIP-848 member's heartbeat, through which it joins, stays in or leaves its group, and gets its assignment.
 */
record ConsumerGroupHeartbeatHandler(GroupMembership membership)
        implements GroupHandler<ConsumerGroupHeartbeatRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.CONSUMER_GROUP_HEARTBEAT;
    }

    @Override
    public CompletableFuture<ConsumerGroupHeartbeatResponseData> handle(
            Request<ConsumerGroupHeartbeatRequestData> request, GroupRequestContext context) {
        return membership.heartbeat(context, request.body());
    }
}
