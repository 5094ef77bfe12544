package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.StreamsGroups;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.ApiError;

/**
 * Handles a streams group member's heartbeat, through which it joins, stays in or leaves its group, and gets its tasks.
 */
record StreamsGroupHeartbeatHandler(StreamsGroups groups) implements GroupHandler<StreamsGroupHeartbeatRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.STREAMS_GROUP_HEARTBEAT;
    }

    @Override
    public CompletableFuture<StreamsGroupHeartbeatResponseData> handle(
            Request<StreamsGroupHeartbeatRequestData> request, GroupRequestContext context) {
        // Kafka's standard error response for this API leaves out the message.
        return Responses.attempt(() -> groups.heartbeat(context, request.body()))
                .exceptionally(failure -> {
                    ApiError error = Responses.errorOf(failure);
                    return new StreamsGroupHeartbeatResponseData()
                            .setErrorCode(error.error().code())
                            .setErrorMessage(error.message());
                });
    }
}
