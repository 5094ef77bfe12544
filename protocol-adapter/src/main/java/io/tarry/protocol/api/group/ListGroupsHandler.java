package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.GroupAdmin;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Lists the groups, by state and type. */
record ListGroupsHandler(GroupAdmin admin) implements GroupHandler<ListGroupsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.LIST_GROUPS;
    }

    @Override
    public CompletableFuture<ListGroupsResponseData> handle(
            Request<ListGroupsRequestData> request, GroupRequestContext context) {
        return admin.list(context, request.body());
    }
}
