package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.ShareGroups;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Moves the start offsets of a share group. */
record AlterShareGroupOffsetsHandler(ShareGroups groups) implements GroupHandler<AlterShareGroupOffsetsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.ALTER_SHARE_GROUP_OFFSETS;
    }

    @Override
    public CompletableFuture<AlterShareGroupOffsetsResponseData> handle(
            Request<AlterShareGroupOffsetsRequestData> request, GroupRequestContext context) {
        return groups.alterOffsets(context, request.body());
    }
}
