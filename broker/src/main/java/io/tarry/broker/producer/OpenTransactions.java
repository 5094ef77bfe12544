package io.tarry.broker.producer;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.record.internal.RecordBatch;

/**
 * The first offset of each transaction that has records in a partition but no marker yet. Owned by the writer thread.
 */
public final class OpenTransactions {
    /** In ascending order of first offset. */
    private final Map<Long, Long> firstOffsetByProducerId = new LinkedHashMap<>(2);

    /** Opens the producer's transaction for a transactional batch, or closes it for a marker. */
    void note(ByteBuffer buffer, int at, long baseOffset) {
        long producerId = Batch.producerId(buffer, at);
        if (Batch.isControl(buffer, at)) {
            firstOffsetByProducerId.remove(producerId);
        } else {
            firstOffsetByProducerId.putIfAbsent(producerId, baseOffset);
        }
    }

    public List<Long> producerIds() {
        return List.copyOf(firstOffsetByProducerId.keySet());
    }

    boolean isEmpty() {
        return firstOffsetByProducerId.isEmpty();
    }

    /** Returns -1 if the producer has no open transaction in this partition. */
    public long firstOffsetOf(long producerId) {
        return firstOffsetByProducerId.isEmpty() ? -1 : firstOffsetByProducerId.getOrDefault(producerId, -1L);
    }

    /** The first offset of the oldest open transaction, or {@link Long#MAX_VALUE} if there is none. */
    public long firstOffset() {
        return firstOffsetByProducerId.isEmpty() ? Long.MAX_VALUE : firstOffsetWithout(RecordBatch.NO_PRODUCER_ID);
    }

    /** Like {@link #firstOffset}, but ignores this producer's transaction. */
    public long firstOffsetWithout(long producerId) {
        for (Map.Entry<Long, Long> open : firstOffsetByProducerId.entrySet()) {
            if (open.getKey() != producerId) {
                return open.getValue();
            }
        }
        return Long.MAX_VALUE;
    }

    void copyFrom(OpenTransactions other) {
        firstOffsetByProducerId.clear();
        firstOffsetByProducerId.putAll(other.firstOffsetByProducerId);
    }

    void save(Encoder out) {
        out.putInt(firstOffsetByProducerId.size());
        firstOffsetByProducerId.forEach(
                (producerId, offset) -> out.putLong(producerId).putLong(offset));
    }

    void restore(Decoder in) {
        for (int left = in.getInt(); left > 0; left--) {
            firstOffsetByProducerId.put(in.getLong(), in.getLong());
        }
    }
}
