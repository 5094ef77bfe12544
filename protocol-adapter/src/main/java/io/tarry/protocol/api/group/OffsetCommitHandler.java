package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.CommittedOffsets;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Commits offsets. */
record OffsetCommitHandler(CommittedOffsets offsets) implements GroupHandler<OffsetCommitRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.OFFSET_COMMIT;
    }

    @Override
    public CompletableFuture<OffsetCommitResponseData> handle(
            Request<OffsetCommitRequestData> request, GroupRequestContext context) {
        return offsets.commit(context, request.body());
    }
}
