package io.tarry.broker.config;

import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/**
 * Where the relay forwards a topic's records.
 *
 * @param target the name of the topic on Kafka
 * @param partitioner null if the topic leaves the choice to the broker's {@code relay.partitioner}
 */
public record RelayRoute(String target, @Nullable Partitioner partitioner) {

    public static final String TOPIC = "relay.topic";
    public static final String PARTITIONER = "relay.partitioner";

    /** How a record's partition in the target is chosen. */
    public enum Partitioner {
        /** By the murmur2 hash of its key, as the Java client does. */
        JAVA,
        /** By the CRC-32 of its key, as librdkafka does. */
        LIBRDKAFKA,
        /** The partition with the same number as the record's own. */
        SAME;

        public static Partitioner named(String name) {
            return valueOf(name.toUpperCase(Locale.ROOT));
        }
    }

    static void defineIn(ConfigDef topicSettings) {
        topicSettings
                .define(
                        TOPIC,
                        ConfigDef.Type.STRING,
                        "",
                        ConfigDef.Importance.MEDIUM,
                        "The topic on Kafka that the relay forwards this topic's records to.")
                .define(
                        PARTITIONER,
                        ConfigDef.Type.STRING,
                        "",
                        ConfigDef.CaseInsensitiveValidString.in("", "java", "librdkafka", "same"),
                        ConfigDef.Importance.LOW,
                        "How the relay chooses a partition on Kafka: java, librdkafka or same. By default the broker's setting of this name applies.");
    }

    /** Returns null if the settings name no target. */
    static @Nullable RelayRoute of(Map<String, String> topicSettings) {
        String target = topicSettings.getOrDefault(TOPIC, "").trim();
        String partitioner = topicSettings.getOrDefault(PARTITIONER, "").trim();
        return target.isEmpty()
                ? null
                : new RelayRoute(target, partitioner.isEmpty() ? null : Partitioner.named(partitioner));
    }
}
