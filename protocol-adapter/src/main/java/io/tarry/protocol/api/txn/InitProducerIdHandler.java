package io.tarry.protocol.api.txn;

import io.tarry.broker.Broker;
import io.tarry.broker.txn.ProducerIdentity;
import io.tarry.protocol.api.support.TransactionErrors;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.record.internal.RecordBatch;

/**
 * Gives an idempotent producer a producer id. A transactional producer also becomes the owner of its transactional id.
 */
record InitProducerIdHandler(Broker broker) implements ApiHandler<InitProducerIdRequestData> {
    /** Later versions are for two-phase commit. */
    private static final short LAST_VERSION = 5;

    @Override
    public ApiKeys key() {
        return ApiKeys.INIT_PRODUCER_ID;
    }

    @Override
    public short latestVersion() {
        return LAST_VERSION;
    }

    @Override
    public CompletableFuture<InitProducerIdResponseData> handle(Request<InitProducerIdRequestData> request) {
        InitProducerIdRequestData body = request.body();
        if ((body.producerId() == RecordBatch.NO_PRODUCER_ID)
                != (body.producerEpoch() == RecordBatch.NO_PRODUCER_EPOCH)) {
            throw new InvalidRequestException("Give both a producer id and an epoch, or neither.");
        }
        return identify(body).handle((producer, failure) -> {
            ProducerIdentity given = failure == null ? producer : ProducerIdentity.NONE;
            return new InitProducerIdResponseData()
                    .setErrorCode(TransactionErrors.codeOf(failure, key(), request.version()))
                    .setProducerId(given.id())
                    .setProducerEpoch(given.epoch());
        });
    }

    private CompletableFuture<ProducerIdentity> identify(InitProducerIdRequestData body) {
        if (body.transactionalId() == null) {
            return broker.router().allocateProducerId().thenApply(id -> new ProducerIdentity(id, (short) 0));
        }
        var current = new ProducerIdentity(body.producerId(), body.producerEpoch());
        return broker.transactions().initProducer(body.transactionalId(), body.transactionTimeoutMs(), current);
    }
}
