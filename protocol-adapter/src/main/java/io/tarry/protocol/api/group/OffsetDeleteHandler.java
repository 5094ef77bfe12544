package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.CommittedOffsets;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Deletes offsets of topics that the group no longer reads. */
record OffsetDeleteHandler(CommittedOffsets offsets) implements GroupHandler<OffsetDeleteRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.OFFSET_DELETE;
    }

    @Override
    public CompletableFuture<OffsetDeleteResponseData> handle(
            Request<OffsetDeleteRequestData> request, GroupRequestContext context) {
        return offsets.delete(context, request.body());
    }
}
