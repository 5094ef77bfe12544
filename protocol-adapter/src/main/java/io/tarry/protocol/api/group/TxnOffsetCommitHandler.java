package io.tarry.protocol.api.group;

import io.tarry.coordinator.group.Caller;
import io.tarry.coordinator.group.CommittedOffsets;
import io.tarry.protocol.Request;
import io.tarry.protocol.api.txn.TransactionErrors;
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
            Request<TxnOffsetCommitRequestData> request, Caller caller) {
        return offsets.commitInTransaction(caller, request.body()).thenApply(answer -> {
            answer.topics().stream()
                    .flatMap(topic -> topic.partitions().stream())
                    .forEach(partition -> partition.setErrorCode(
                            TransactionErrors.known(Errors.forCode(partition.errorCode()), key(), request.version())
                                    .code()));
            return answer;
        });
    }
}
