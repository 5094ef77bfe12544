package io.tarry.protocol.api;

import io.tarry.broker.Broker;
import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.RecordBatch;

/** Gives an idempotent producer its id. */
record InitProducerIdHandler(Broker broker) implements ApiHandler<InitProducerIdRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.INIT_PRODUCER_ID;
    }

    @Override
    public CompletableFuture<InitProducerIdResponseData> handle(Request<InitProducerIdRequestData> request) {
        InitProducerIdRequestData body = request.body();
        if ((body.producerId() == RecordBatch.NO_PRODUCER_ID)
                != (body.producerEpoch() == RecordBatch.NO_PRODUCER_EPOCH)) {
            throw new InvalidRequestException("Give both a producer id and an epoch, or neither.");
        }
        if (body.transactionalId() != null) {
            throw body.transactionalId().isEmpty()
                    ? new InvalidRequestException("The transactional id is empty.")
                    : new UnsupportedVersionException("This version of Tarry has no transactions.");
        }
        return broker.producerIds()
                .allocate()
                .handle((id, failure) -> failure == null
                        ? new InitProducerIdResponseData().setProducerId(id)
                        // The one error after which every client asks again.
                        : new InitProducerIdResponseData()
                                .setErrorCode(Errors.COORDINATOR_LOAD_IN_PROGRESS.code())
                                .setProducerEpoch(RecordBatch.NO_PRODUCER_EPOCH));
    }
}
