package io.tarry.broker.topic;

import io.tarry.broker.config.TopicSettings;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.memory.StateBudget;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/**
 * A topic as it is stored in the log. The body of a {@link EntryKind#TOPIC} entry is these fields in order, except the
 * number, which is in the entry's header.
 *
 * @param number identifies the topic in the log. Numbers are never reused, so a deleted topic's data cannot appear in a
 *     new topic of the same name.
 * @param settings the topic's overrides of the defaults
 */
public record TopicDefinition(int number, Uuid id, String name, int partitionCount, Map<String, String> settings) {
    static final int MAX_BYTES = 512 + TopicSettings.MAX_BYTES;

    // The approximate heap that a topic, a partition and a setting take in total: in this module, the queues, the group
    // coordinator and a checkpoint.
    private static final int TOPIC_HEAP_BYTES = 1024;
    private static final int PARTITION_HEAP_BYTES = 432;
    private static final int SETTING_HEAP_BYTES = 384;
    private static final int COPIES_OF_TEXT = 3;

    public static TopicDefinition read(int number, Decoder in) {
        return new TopicDefinition(
                number, new Uuid(in.getLong(), in.getLong()), in.getString(), in.getInt(), in.getStrings());
    }

    Encoder write(Encoder out) {
        return out.putLong(id.getMostSignificantBits())
                .putLong(id.getLeastSignificantBits())
                .putString(name)
                .putInt(partitionCount)
                .putStrings(settings);
    }

    long heapBytes() {
        long bytes = TOPIC_HEAP_BYTES
                + StateBudget.textCost(name, COPIES_OF_TEXT)
                + (long) partitionCount * PARTITION_HEAP_BYTES;
        for (Map.Entry<String, String> setting : settings.entrySet()) {
            bytes += SETTING_HEAP_BYTES + StateBudget.textCost(setting.getValue(), COPIES_OF_TEXT);
        }
        return bytes;
    }

    TopicDefinition withPartitionCount(int count) {
        return new TopicDefinition(number, id, name, count, settings);
    }

    TopicDefinition withSettings(Map<String, String> newSettings) {
        return new TopicDefinition(number, id, name, partitionCount, newSettings);
    }
}
