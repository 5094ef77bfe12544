package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.GroupMembership;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.JoinGroupRequest;
import org.apache.kafka.common.requests.JoinGroupResponse;

/** Joins a member to a classic group's rebalance. */
record JoinGroupHandler(GroupMembership membership) implements GroupHandler<JoinGroupRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.JOIN_GROUP;
    }

    @Override
    public CompletableFuture<JoinGroupResponseData> handle(
            Request<JoinGroupRequestData> request, GroupRequestContext context) {
        // Kafka's wrappers fill in the fields that differ between versions.
        JoinGroupRequestData join = new JoinGroupRequest(request.body(), request.version()).data();
        return GroupHandler.whileConnected(
                request,
                membership
                        .join(context, join)
                        .thenApply(joined -> new JoinGroupResponse(joined, request.version()).data()));
    }
}
