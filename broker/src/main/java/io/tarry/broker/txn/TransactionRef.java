package io.tarry.broker.txn;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/**
 * Names one transaction in a call between shards.
 *
 * <pre>
 * | transactional id | producer id (8) | epoch (2) | serial (8) | time-out (4) |
 * </pre>
 */
record TransactionRef(String id, ProducerIdentity producer, long serial, int timeoutMs) {
    static TransactionRef of(TransactionMetadata transaction) {
        return new TransactionRef(
                transaction.id(), transaction.producer(), transaction.serial(), transaction.timeoutMs());
    }

    static TransactionRef read(Decoder in) {
        return new TransactionRef(in.getString(), ProducerIdentity.read(in), in.getLong(), in.getInt());
    }

    Encoder write(Encoder out) {
        return producer.write(out.putString(id)).putLong(serial).putInt(timeoutMs);
    }

    /**
     * Returns a positive number if this transaction is later than a known one of the same id, or none is known, and 0 if it is that one. The serial
     * starts again when an id has expired, but the id then gets a higher producer id.
     */
    int compareWith(@Nullable TransactionMetadata known) {
        if (known == null) {
            return 1;
        }
        int byProducer = Long.compare(producer.id(), known.producer().id());
        return byProducer == 0 ? Long.compare(serial, known.serial()) : byProducer;
    }

    /** Returns a participant's own record of the transaction. */
    TransactionMetadata toMetadata(TransactionMetadata.State state, long nowMs) {
        return new TransactionMetadata(
                id,
                producer,
                ProducerIdentity.NONE,
                RecordBatch.NO_PRODUCER_ID,
                timeoutMs,
                state,
                serial,
                nowMs,
                nowMs);
    }
}
