package io.tarry.broker.topic;

import io.tarry.broker.config.TopicSettings;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.memory.StateBudget;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/**
 * A topic as it is stored in the log. The body of a {@link EntryKind#TOPIC} entry is these fields in order, except the
 * number, which is in the entry's header. The placement is stored among the settings, under a name that no setting can have. It is left out for a topic
 * on shard 0, so a cluster with one shard stores nothing new.
 *
 * @param number identifies the topic in the log. Numbers are never reused, so a deleted topic's data cannot appear in a
 *     new topic of the same name.
 * @param settings the topic's overrides of the defaults
 */
public record TopicDefinition(
        int number, Uuid id, String name, int partitionCount, Map<String, String> settings, Placement placement) {
    /** A placement takes at most four bytes for each shard that it lists. */
    static final int MAX_PLACEMENT_LENGTH = 4096;

    static final int MAX_BYTES = 512 + 4 * MAX_PLACEMENT_LENGTH + TopicSettings.MAX_BYTES;

    private static final String PLACEMENT = "@shards";

    // The approximate heap that a topic, a partition and a setting take in total: in this module, the queues, the group
    // coordinator and a checkpoint.
    private static final int TOPIC_HEAP_BYTES = 1024;
    private static final int PARTITION_HEAP_BYTES = 432;
    private static final int SETTING_HEAP_BYTES = 384;
    private static final int COPIES_OF_TEXT = 3;

    public static TopicDefinition read(int number, Decoder in) {
        var id = new Uuid(in.getLong(), in.getLong());
        String name = in.getString();
        int partitionCount = in.getInt();
        Map<String, String> settings = in.getStrings();
        String shards = settings.remove(PLACEMENT);
        return new TopicDefinition(
                number,
                id,
                name,
                partitionCount,
                settings,
                shards == null ? Placement.FIRST_SHARD : Placement.parse(shards));
    }

    public Encoder write(Encoder out) {
        var stored = new LinkedHashMap<>(settings);
        if (!placement.equals(Placement.FIRST_SHARD)) {
            stored.put(PLACEMENT, placement.toString());
        }
        return out.putLong(id.getMostSignificantBits())
                .putLong(id.getLeastSignificantBits())
                .putString(name)
                .putInt(partitionCount)
                .putStrings(stored);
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
        return new TopicDefinition(number, id, name, count, settings, placement);
    }

    TopicDefinition withSettings(Map<String, String> newSettings) {
        return new TopicDefinition(number, id, name, partitionCount, newSettings, placement);
    }

    /** Adds one partition on each of these shards. */
    TopicDefinition withPartitionsOn(List<Integer> shards) {
        return new TopicDefinition(
                number,
                id,
                name,
                partitionCount + shards.size(),
                settings,
                placement.followedBy(partitionCount, shards));
    }

    /** Returns the shards that have a partition of the topic, in ascending order. */
    public List<Integer> shards() {
        return placement.shardsInUse(partitionCount);
    }
}
