package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.CommittedOffsets;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.protocol.api.support.TransactionErrors;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Commits offsets as part of a transaction. */
record TxnOffsetCommitHandler(CommittedOffsets offsets) implements GroupHandler<TxnOffsetCommitRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.TXN_OFFSET_COMMIT;
    }

    @Override
    public CompletableFuture<TxnOffsetCommitResponseData> handle(
            Request<TxnOffsetCommitRequestData> request, GroupRequestContext context) {
        return offsets.commitInTransaction(context, request.body()).thenApply(answer -> {
            answer.topics().stream()
                    .flatMap(topic -> topic.partitions().stream())
                    .forEach(partition -> partition.setErrorCode(
                            TransactionErrors.known(Errors.forCode(partition.errorCode()), key(), request.version())
                                    .code()));
            return answer;
        });
    }
}
