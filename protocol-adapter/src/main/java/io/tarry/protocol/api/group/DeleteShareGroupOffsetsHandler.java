package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.Caller;
import io.tarry.coordinator.group.ShareGroups;
import io.tarry.protocol.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Has a share group forget topics. */
record DeleteShareGroupOffsetsHandler(ShareGroups groups) implements GroupHandler<DeleteShareGroupOffsetsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DELETE_SHARE_GROUP_OFFSETS;
    }

    @Override
    public CompletableFuture<DeleteShareGroupOffsetsResponseData> handle(
            Request<DeleteShareGroupOffsetsRequestData> request, Caller caller) {
        return groups.deleteOffsets(caller, request.body());
    }
}
