package io.tarry.protocol.api.txn;

import io.tarry.broker.txn.Claim;
import io.tarry.broker.txn.Transactions;
import io.tarry.broker.txn.Transactor;
import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddOffsetsToTxnResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Lets a transaction of the original protocol commit offsets. One log has those of all groups, so the group is of no matter. */
record AddOffsetsToTxnHandler(Transactions transactions) implements ApiHandler<AddOffsetsToTxnRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.ADD_OFFSETS_TO_TXN;
    }

    @Override
    public CompletableFuture<AddOffsetsToTxnResponseData> handle(Request<AddOffsetsToTxnRequestData> request) {
        AddOffsetsToTxnRequestData body = request.body();
        Claim claim = new Transactor(body.transactionalId(), /* secondVersion= */ false)
                .as(body.producerId(), body.producerEpoch());
        return transactions
                .addOffsets(claim)
                .handle((added, failure) -> new AddOffsetsToTxnResponseData()
                        .setErrorCode(TransactionErrors.codeOf(failure, key(), request.version())));
    }
}
