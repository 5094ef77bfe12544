package io.tarry.broker.positions;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/**
 * How far the relay has read its inbox.
 *
 * <pre>
 * RELAY_INBOX  | topicId (16) | count (4) | { partition (4) | nextOffset (8) } ...
 * </pre>
 *
 * An entry lists only the partitions that have moved.
 *
 * @param topicId the id of the inbox on Kafka, which shows whether the offsets still mean anything
 */
public record InboxPosition(Uuid topicId, Map<Integer, Long> nextOffsets) {

    static final InboxPosition NONE = new InboxPosition(Uuid.ZERO_UUID, Map.of());

    public int entryBytes() {
        return Frame.entryBytes(2 * Long.BYTES + Integer.BYTES + nextOffsets.size() * (Integer.BYTES + Long.BYTES));
    }

    /** Adds the entry. The log must have reached {@link FeatureLevel#RELAY}. */
    public void appendTo(FrameBuilder frame) {
        frame.add(EntryKind.RELAY_INBOX, 0, 0, write(new Encoder()).toBuffer());
    }

    InboxPosition followedBy(InboxPosition later) {
        var merged = new HashMap<>(topicId.equals(later.topicId) ? nextOffsets : Map.of());
        merged.putAll(later.nextOffsets);
        return new InboxPosition(later.topicId, merged);
    }

    Encoder write(Encoder out) {
        out.putLong(topicId.getMostSignificantBits())
                .putLong(topicId.getLeastSignificantBits())
                .putInt(nextOffsets.size());
        nextOffsets.forEach((partition, offset) -> out.putInt(partition).putLong(offset));
        return out;
    }

    static InboxPosition read(Decoder in) {
        var topicId = new Uuid(in.getLong(), in.getLong());
        var nextOffsets = new HashMap<Integer, Long>();
        for (int left = in.getInt(); left > 0; left--) {
            nextOffsets.put(in.getInt(), in.getLong());
        }
        return new InboxPosition(topicId, nextOffsets);
    }
}
