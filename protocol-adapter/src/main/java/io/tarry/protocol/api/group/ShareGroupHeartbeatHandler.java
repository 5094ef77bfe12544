package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.ShareGroups;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.ApiError;

/**
 * Handles a share group member's heartbeat, through which it joins, stays in or leaves its group, and gets its
 * assignment.
 */
record ShareGroupHeartbeatHandler(ShareGroups groups) implements GroupHandler<ShareGroupHeartbeatRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.SHARE_GROUP_HEARTBEAT;
    }

    @Override
    public CompletableFuture<ShareGroupHeartbeatResponseData> handle(
            Request<ShareGroupHeartbeatRequestData> request, GroupRequestContext context) {
        return Responses.attempt(() -> groups.heartbeat(context, request.body()))
                .exceptionally(failure -> {
                    ApiError error = Responses.errorOf(failure);
                    return new ShareGroupHeartbeatResponseData()
                            .setErrorCode(error.error().code())
                            .setErrorMessage(error.message());
                });
    }
}
