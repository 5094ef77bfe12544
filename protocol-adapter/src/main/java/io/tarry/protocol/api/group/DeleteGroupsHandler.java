package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.GroupAdmin;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Deletes groups that have no members. */
record DeleteGroupsHandler(GroupAdmin admin) implements GroupHandler<DeleteGroupsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DELETE_GROUPS;
    }

    @Override
    public CompletableFuture<DeleteGroupsResponseData> handle(
            Request<DeleteGroupsRequestData> request, GroupRequestContext context) {
        return admin.delete(context, request.body().groupsNames())
                .thenApply(new DeleteGroupsResponseData()::setResults);
    }
}
