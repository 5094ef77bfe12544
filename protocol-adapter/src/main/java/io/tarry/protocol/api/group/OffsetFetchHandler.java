package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.CommittedOffsets;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.Request;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.OffsetFetchRequest;
import org.apache.kafka.common.requests.OffsetFetchResponse;

/** Fetches committed offsets, for one group before v8, and for a list of groups from v8 on. */
record OffsetFetchHandler(CommittedOffsets offsets) implements GroupHandler<OffsetFetchRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.OFFSET_FETCH;
    }

    @Override
    public CompletableFuture<OffsetFetchResponseData> handle(
            Request<OffsetFetchRequestData> request, GroupRequestContext context) {
        OffsetFetchRequestData body = request.body();
        Collection<OffsetFetchRequestGroup> groups = request.version() >= OffsetFetchRequest.BATCH_MIN_VERSION
                ? Responses.distinct(body.groups(), OffsetFetchRequestGroup::groupId)
                : List.of(onlyGroup(body));
        return Responses.forEach(
                        groups,
                        group -> offsets.fetch(context, group, body.requireStable())
                                .exceptionally(failure -> OffsetFetchResponse.groupError(
                                        group, Responses.errorOf(failure).error(), request.version())))
                .thenApply(answers -> new OffsetFetchResponse.Builder(answers)
                        .build(request.version())
                        .data());
    }

    private static OffsetFetchRequestGroup onlyGroup(OffsetFetchRequestData body) {
        return new OffsetFetchRequestGroup()
                .setGroupId(body.groupId())
                .setTopics(
                        body.topics() == null
                                ? null
                                : body.topics().stream()
                                        .map(topic -> new OffsetFetchRequestTopics()
                                                .setName(topic.name())
                                                .setPartitionIndexes(topic.partitionIndexes()))
                                        .toList());
    }
}
