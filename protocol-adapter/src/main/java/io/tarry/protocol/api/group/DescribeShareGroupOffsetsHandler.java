package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.ShareGroups;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData.DescribeShareGroupOffsetsRequestGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Describes the start offsets and the lag of share groups. */
record DescribeShareGroupOffsetsHandler(ShareGroups groups)
        implements GroupHandler<DescribeShareGroupOffsetsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_SHARE_GROUP_OFFSETS;
    }

    @Override
    public CompletableFuture<DescribeShareGroupOffsetsResponseData> handle(
            Request<DescribeShareGroupOffsetsRequestData> request, GroupRequestContext context) {
        return Responses.forEach(
                        Responses.distinct(request.body().groups(), DescribeShareGroupOffsetsRequestGroup::groupId),
                        group -> groups.describeOffsets(context, group))
                .thenApply(new DescribeShareGroupOffsetsResponseData()::setGroups);
    }
}
