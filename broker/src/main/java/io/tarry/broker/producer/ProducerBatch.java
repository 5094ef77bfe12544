package io.tarry.broker.producer;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.jspecify.annotations.Nullable;

/**
 * The producer and the sequence numbers of a batch. The body of a {@link EntryKind#SEQUENCE} entry is these fields in
 * order.
 *
 * @param timestamp the batch's largest timestamp
 */
public record ProducerBatch(long producerId, short epoch, int firstSequence, int lastSequence, long timestamp) {
    public static final int BYTES = 26;

    /** Reads a batch's header. Returns null if it has no sequence numbers. */
    public static @Nullable ProducerBatch of(ByteBuffer buffer, int at) {
        long producerId = Batch.producerId(buffer, at);
        if (producerId < 0 || Batch.baseSequence(buffer, at) < 0) {
            return null;
        }
        int first = Batch.baseSequence(buffer, at);
        int last = DefaultRecordBatch.incrementSequence(first, Batch.lastOffsetDelta(buffer, at));
        return new ProducerBatch(
                producerId, Batch.producerEpoch(buffer, at), first, last, Batch.maxTimestamp(buffer, at));
    }

    public static ProducerBatch read(Decoder in) {
        return new ProducerBatch(in.getLong(), in.getShort(), in.getInt(), in.getInt(), in.getLong());
    }

    public Encoder write(Encoder out) {
        return out.putLong(producerId)
                .putShort(epoch)
                .putInt(firstSequence)
                .putInt(lastSequence)
                .putLong(timestamp);
    }
}
