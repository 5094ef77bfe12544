package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.StreamsGroups;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.api.support.AuthorizedOperations;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.StreamsGroupDescribeRequestData;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Describes streams groups. */
record StreamsGroupDescribeHandler(StreamsGroups groups) implements GroupHandler<StreamsGroupDescribeRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.STREAMS_GROUP_DESCRIBE;
    }

    @Override
    public CompletableFuture<StreamsGroupDescribeResponseData> handle(
            Request<StreamsGroupDescribeRequestData> request, GroupRequestContext context) {
        StreamsGroupDescribeRequestData body = request.body();
        return groups.describe(context, body.groupIds(), body.includeTopologyDescription())
                .thenApply(described -> {
                    if (body.includeAuthorizedOperations()) {
                        described.stream()
                                .filter(group -> group.errorCode() == Errors.NONE.code())
                                .forEach(group -> group.setAuthorizedOperations(
                                        AuthorizedOperations.onGroup(request, group.groupId())));
                    }
                    return new StreamsGroupDescribeResponseData().setGroups(described);
                });
    }
}
