package io.tarry.broker.producer;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.record.internal.RecordBatch;

/** Where the transactions begin that have records in one partition and no marker yet. Owned by the writer thread. */
public final class OpenTransactions {
    /** In the order of the offsets. */
    private final Map<Long, Long> firstOffsetByProducerId = new LinkedHashMap<>(2);

    /** Takes note of a transactional batch or a marker. */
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

    /** Returns -1 if the producer has none open here. */
    public long firstOffsetOf(long producerId) {
        return firstOffsetByProducerId.isEmpty() ? -1 : firstOffsetByProducerId.getOrDefault(producerId, -1L);
    }

    /** Where the oldest begins, or {@link Long#MAX_VALUE}. */
    public long firstOffset() {
        return firstOffsetByProducerId.isEmpty() ? Long.MAX_VALUE : firstOffsetWithout(RecordBatch.NO_PRODUCER_ID);
    }

    /** The same, once this producer's has ended. */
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
