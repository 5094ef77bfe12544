package io.tarry.protocol.api.txn;

import io.tarry.broker.txn.TransactionCoordinator;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.broker.txn.TransactionalSender;
import io.tarry.protocol.api.support.TransactionErrors;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddOffsetsToTxnResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * Lets a transaction commit offsets, in transaction protocol V1. The group id is ignored, because one log has the
 * offsets of all groups.
 */
record AddOffsetsToTxnHandler(TransactionCoordinator transactions) implements ApiHandler<AddOffsetsToTxnRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.ADD_OFFSETS_TO_TXN;
    }

    @Override
    public CompletableFuture<AddOffsetsToTxnResponseData> handle(Request<AddOffsetsToTxnRequestData> request) {
        AddOffsetsToTxnRequestData body = request.body();
        TransactionalSender txnSender = new TransactionalId(body.transactionalId(), /* transactionV2= */ false)
                .sentBy(body.producerId(), body.producerEpoch());
        return transactions
                .addOffsets(txnSender)
                .handle((added, failure) -> new AddOffsetsToTxnResponseData()
                        .setErrorCode(TransactionErrors.codeOf(failure, key(), request.version())));
    }
}
