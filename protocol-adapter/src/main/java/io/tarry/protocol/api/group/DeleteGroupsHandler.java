package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.Caller;
import io.tarry.coordinator.group.GroupAdmin;
import io.tarry.protocol.Request;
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
    public CompletableFuture<DeleteGroupsResponseData> handle(Request<DeleteGroupsRequestData> request, Caller caller) {
        return admin.delete(caller, request.body().groupsNames()).thenApply(new DeleteGroupsResponseData()::setResults);
    }
}
