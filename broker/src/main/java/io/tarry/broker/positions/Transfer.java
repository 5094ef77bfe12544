package io.tarry.broker.positions;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.QueueId;
import java.util.HashMap;
import java.util.Map;

/**
 * The records that the relay forwards in one transaction on Kafka.
 *
 * <pre>
 * | id (8) | count (4) | { topic (4) | partition (4) | endOffset (8) } ...
 * </pre>
 *
 * @param id a random number, which the transaction also stores on Kafka
 * @param endOffsets for each partition of the transfer, the offset after its last record
 */
public record Transfer(long id, Map<QueueId, Long> endOffsets) {

    /** No transfer has this id. */
    public static final long NO_ID = 0;

    public static final Transfer NONE = new Transfer(NO_ID, Map.of());

    public boolean exists() {
        return id != NO_ID;
    }

    void write(Encoder out) {
        out.putLong(id).putInt(endOffsets.size());
        endOffsets.forEach((queue, offset) ->
                out.putInt(queue.topic()).putInt(queue.partition()).putLong(offset));
    }

    static Transfer read(Decoder in) {
        long id = in.getLong();
        var endOffsets = new HashMap<QueueId, Long>();
        for (int left = in.getInt(); left > 0; left--) {
            endOffsets.put(new QueueId(in.getInt(), in.getInt()), in.getLong());
        }
        return new Transfer(id, endOffsets);
    }
}
