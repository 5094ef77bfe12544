package io.tarry.broker.txn;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import org.apache.kafka.common.record.internal.RecordBatch;

/** A producer id and one of its epochs. */
public record ProducerIdentity(long id, short epoch) {
    public static final ProducerIdentity NONE =
            new ProducerIdentity(RecordBatch.NO_PRODUCER_ID, RecordBatch.NO_PRODUCER_EPOCH);
    static final int BYTES = Long.BYTES + Short.BYTES;

    ProducerIdentity nextEpoch() {
        return new ProducerIdentity(id, (short) (epoch + 1));
    }

    /**
     * Whether a producer may be given this epoch. The highest epoch is reserved, so that markers can still use it to
     * fence the epoch before it.
     */
    boolean isUsable() {
        return epoch < Short.MAX_VALUE;
    }

    static ProducerIdentity read(Decoder in) {
        return new ProducerIdentity(in.getLong(), in.getShort());
    }

    Encoder write(Encoder out) {
        return out.putLong(id).putShort(epoch);
    }
}
