package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.ShareGroups;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.api.support.AuthorizedOperations;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ShareGroupDescribeRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Describes share groups. */
record ShareGroupDescribeHandler(ShareGroups groups) implements GroupHandler<ShareGroupDescribeRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.SHARE_GROUP_DESCRIBE;
    }

    @Override
    public CompletableFuture<ShareGroupDescribeResponseData> handle(
            Request<ShareGroupDescribeRequestData> request, GroupRequestContext context) {
        return groups.describe(context, request.body().groupIds()).thenApply(described -> {
            if (request.body().includeAuthorizedOperations()) {
                described.stream()
                        .filter(group -> group.errorCode() == Errors.NONE.code())
                        .forEach(group ->
                                group.setAuthorizedOperations(AuthorizedOperations.onGroup(request, group.groupId())));
            }
            return new ShareGroupDescribeResponseData().setGroups(described);
        });
    }
}
