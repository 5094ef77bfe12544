package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.ShareGroups;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Deletes a share group's offsets for some topics. */
record DeleteShareGroupOffsetsHandler(ShareGroups groups) implements GroupHandler<DeleteShareGroupOffsetsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DELETE_SHARE_GROUP_OFFSETS;
    }

    @Override
    public CompletableFuture<DeleteShareGroupOffsetsResponseData> handle(
            Request<DeleteShareGroupOffsetsRequestData> request, GroupRequestContext context) {
        return groups.deleteOffsets(context, request.body());
    }
}
