package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.GroupAdmin;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.api.support.AuthorizedOperations;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Describes classic groups. */
record DescribeGroupsHandler(GroupAdmin admin) implements GroupHandler<DescribeGroupsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_GROUPS;
    }

    @Override
    public CompletableFuture<DescribeGroupsResponseData> handle(
            Request<DescribeGroupsRequestData> request, GroupRequestContext context) {
        return admin.describeClassic(context, request.body().groups()).thenApply(groups -> {
            if (request.body().includeAuthorizedOperations()) {
                groups.stream()
                        .filter(group -> group.errorCode() == Errors.NONE.code())
                        .forEach(group ->
                                group.setAuthorizedOperations(AuthorizedOperations.onGroup(request, group.groupId())));
            }
            return new DescribeGroupsResponseData().setGroups(groups);
        });
    }
}
