package io.tarry.broker.txn;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;

/**
 * A {@link TransactionalId}, with the producer id and epoch that the request gives. These have not been verified yet.
 */
public record TransactionalSender(String transactionalId, boolean transactionV2, ProducerIdentity producer) {
    static TransactionalSender read(Decoder in) {
        return new TransactionalSender(in.getString(), in.getByte() != 0, ProducerIdentity.read(in));
    }

    Encoder write(Encoder out) {
        return producer.write(out.putString(transactionalId).putByte(transactionV2 ? 1 : 0));
    }
}
