package io.tarry.protocol.api.txn;

import io.tarry.broker.txn.ProducerIdentity;
import io.tarry.broker.txn.TransactionCoordinator;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.broker.txn.TransactionalSender;
import io.tarry.protocol.api.support.TransactionErrors;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Commits or aborts a transaction. */
record EndTxnHandler(TransactionCoordinator transactions) implements ApiHandler<EndTxnRequestData> {
    private static final short FIRST_VERSION_WITH_NEW_EPOCH = 5;

    @Override
    public ApiKeys key() {
        return ApiKeys.END_TXN;
    }

    @Override
    public CompletableFuture<EndTxnResponseData> handle(Request<EndTxnRequestData> request) {
        EndTxnRequestData body = request.body();
        TransactionalSender txnSender = new TransactionalId(
                        body.transactionalId(), request.version() >= FIRST_VERSION_WITH_NEW_EPOCH)
                .sentBy(body.producerId(), body.producerEpoch());
        return transactions.end(txnSender, body.committed()).handle((next, failure) -> {
            ProducerIdentity producer = failure == null ? next : ProducerIdentity.NONE;
            return new EndTxnResponseData()
                    .setErrorCode(TransactionErrors.codeOf(failure, key(), request.version()))
                    .setProducerId(producer.id())
                    .setProducerEpoch(producer.epoch());
        });
    }
}
