package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.GroupAdmin;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.api.support.AuthorizedOperations;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Describes KIP-848 groups. */
record ConsumerGroupDescribeHandler(GroupAdmin admin) implements GroupHandler<ConsumerGroupDescribeRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.CONSUMER_GROUP_DESCRIBE;
    }

    @Override
    public CompletableFuture<ConsumerGroupDescribeResponseData> handle(
            Request<ConsumerGroupDescribeRequestData> request, GroupRequestContext context) {
        return admin.describeConsumer(context, request.body().groupIds()).thenApply(groups -> {
            if (request.body().includeAuthorizedOperations()) {
                groups.stream()
                        .filter(group -> group.errorCode() == Errors.NONE.code())
                        .forEach(group ->
                                group.setAuthorizedOperations(AuthorizedOperations.onGroup(request, group.groupId())));
            }
            return new ConsumerGroupDescribeResponseData().setGroups(groups);
        });
    }
}
