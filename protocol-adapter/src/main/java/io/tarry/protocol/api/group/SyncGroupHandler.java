package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.GroupMembership;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InconsistentGroupProtocolException;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.SyncGroupRequest;

/** Takes a classic group's assignment from its leader, and gives each member its part. */
record SyncGroupHandler(GroupMembership membership) implements GroupHandler<SyncGroupRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.SYNC_GROUP;
    }

    @Override
    public CompletableFuture<SyncGroupResponseData> handle(
            Request<SyncGroupRequestData> request, GroupRequestContext context) {
        if (!new SyncGroupRequest(request.body(), request.version()).areMandatoryProtocolTypeAndNamePresent()) {
            throw new InconsistentGroupProtocolException("Give the protocol's type and name.");
        }
        return GroupHandler.whileConnected(request, membership.sync(context, request.body()));
    }
}
