package io.tarry.protocol.api.txn;

import io.tarry.broker.txn.Claim;
import io.tarry.broker.txn.ProducerIdentity;
import io.tarry.broker.txn.Transactions;
import io.tarry.broker.txn.Transactor;
import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Commits or aborts. */
record EndTxnHandler(Transactions transactions) implements ApiHandler<EndTxnRequestData> {
    private static final short FIRST_VERSION_WITH_NEW_EPOCH = 5;

    @Override
    public ApiKeys key() {
        return ApiKeys.END_TXN;
    }

    @Override
    public CompletableFuture<EndTxnResponseData> handle(Request<EndTxnRequestData> request) {
        EndTxnRequestData body = request.body();
        Claim claim = new Transactor(body.transactionalId(), request.version() >= FIRST_VERSION_WITH_NEW_EPOCH)
                .as(body.producerId(), body.producerEpoch());
        return transactions.end(claim, body.committed()).handle((next, failure) -> {
            ProducerIdentity producer = failure == null ? next : ProducerIdentity.NONE;
            return new EndTxnResponseData()
                    .setErrorCode(TransactionErrors.codeOf(failure, key(), request.version()))
                    .setProducerId(producer.id())
                    .setProducerEpoch(producer.epoch());
        });
    }
}
