package io.tarry.protocol.api.admin;

import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Always returns an empty list, because partitions never move. {@code kafka-topics --describe} sends this request. */
record ListPartitionReassignmentsHandler() implements ApiHandler<ListPartitionReassignmentsRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.LIST_PARTITION_REASSIGNMENTS;
    }

    @Override
    public CompletableFuture<ListPartitionReassignmentsResponseData> handle(
            Request<ListPartitionReassignmentsRequestData> request) {
        return CompletableFuture.completedFuture(new ListPartitionReassignmentsResponseData().setErrorMessage(null));
    }
}
