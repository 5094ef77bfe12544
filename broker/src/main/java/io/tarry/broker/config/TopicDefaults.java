package io.tarry.broker.config;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.server.config.ConfigSynonym;
import org.apache.kafka.server.config.ServerTopicConfigSynonyms;
import org.apache.kafka.storage.internals.log.LogConfig;

/** The broker's settings that are the defaults of topic settings, such as {@code log.retention.hours}. */
final class TopicDefaults {
    /** The topic settings whose default comes from a broker setting. */
    static final List<String> TOPIC_SETTINGS = List.of(
            TopicConfig.MAX_MESSAGE_BYTES_CONFIG,
            "max.decompressed.message.bytes",
            TopicConfig.COMPRESSION_TYPE_CONFIG,
            TopicConfig.COMPRESSION_GZIP_LEVEL_CONFIG,
            TopicConfig.COMPRESSION_LZ4_LEVEL_CONFIG,
            TopicConfig.COMPRESSION_ZSTD_LEVEL_CONFIG,
            TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG,
            TopicConfig.MESSAGE_TIMESTAMP_BEFORE_MAX_MS_CONFIG,
            TopicConfig.MESSAGE_TIMESTAMP_AFTER_MAX_MS_CONFIG,
            TopicConfig.FLUSH_MESSAGES_INTERVAL_CONFIG,
            TopicConfig.CLEANUP_POLICY_CONFIG,
            TopicConfig.RETENTION_MS_CONFIG,
            TopicConfig.RETENTION_BYTES_CONFIG,
            TopicConfig.SEGMENT_MS_CONFIG,
            TopicConfig.DELETE_RETENTION_MS_CONFIG,
            TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG,
            TopicConfig.MAX_COMPACTION_LAG_MS_CONFIG,
            TopicConfig.MIN_CLEANABLE_DIRTY_RATIO_CONFIG);

    private TopicDefaults() {}

    /**
     * The broker settings that supply a topic setting's default, highest precedence first, each with a converter to the
     * topic setting's unit.
     */
    static List<ConfigSynonym> namesOf(String topicSetting) {
        return TOPIC_SETTINGS.contains(topicSetting)
                ? requireNonNull(ServerTopicConfigSynonyms.ALL_TOPIC_CONFIG_SYNONYMS.get(topicSetting))
                : List.of();
    }

    static void define(ConfigDef broker) {
        for (String topicSetting : TOPIC_SETTINGS) {
            ConfigKey key = requireNonNull(LogConfig.configKeys().get(topicSetting));
            List<ConfigSynonym> names = namesOf(topicSetting);
            String first = names.get(0).name();
            String about = "The default of the topic setting " + topicSetting + ".";
            broker.define(first, key.type, key.defaultValue, key.validator, key.importance, about);
            for (ConfigSynonym other : names.subList(1, names.size())) {
                broker.define(
                        other.name(),
                        ConfigDef.Type.INT,
                        null,
                        (name, value) -> {
                            if (value != null) {
                                key.validator.ensureValid(name, Long.valueOf(convert(other, value.toString())));
                            }
                        },
                        key.importance,
                        "Stands for " + first + ", unless that is set.");
            }
        }
    }

    /**
     * Converts a broker setting's value to the topic setting's unit. The value -1 (no limit) is left as it is, because
     * Kafka's converters would turn it into an illegal number of milliseconds.
     */
    static String convert(ConfigSynonym name, String value) {
        String trimmed = value.trim(); // Kafka's parser also trims, so it accepts values with spaces around them.
        return trimmed.equals("-1") ? trimmed : name.converter().apply(trimmed);
    }
}
