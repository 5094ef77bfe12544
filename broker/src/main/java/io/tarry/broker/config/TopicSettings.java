package io.tarry.broker.config;

import static java.util.Objects.requireNonNull;

import io.tarry.store.codec.Encoder;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.server.config.ServerTopicConfigSynonyms;
import org.apache.kafka.storage.internals.log.LogConfig;

/**
 * Checks and resolves the settings of topics. Kafka's {@link LogConfig} supplies the names, defaults and checks, and
 * {@code delay.enable} is Tarry's own. Thread-safe.
 */
public final class TopicSettings {
    /** The most that one topic's settings may take, names and values together. */
    public static final int MAX_BYTES = 64 * 1024;

    private static final String DELAY_ENABLE = "delay.enable";

    /** The topic settings whose default is a setting of the broker. */
    private static final List<String> WITH_BROKER_DEFAULT = List.of(
            TopicConfig.MAX_MESSAGE_BYTES_CONFIG,
            "max.decompressed.message.bytes",
            TopicConfig.COMPRESSION_TYPE_CONFIG,
            TopicConfig.COMPRESSION_GZIP_LEVEL_CONFIG,
            TopicConfig.COMPRESSION_LZ4_LEVEL_CONFIG,
            TopicConfig.COMPRESSION_ZSTD_LEVEL_CONFIG,
            TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG,
            TopicConfig.MESSAGE_TIMESTAMP_BEFORE_MAX_MS_CONFIG,
            TopicConfig.MESSAGE_TIMESTAMP_AFTER_MAX_MS_CONFIG,
            TopicConfig.FLUSH_MESSAGES_INTERVAL_CONFIG);

    private final ConfigDef definition = new ConfigDef();
    private final Map<String, String> brokerDefaults = new HashMap<>();
    private final TopicPolicy defaultPolicy;

    public TopicSettings(BrokerConfig broker) {
        LogConfig.configKeys().values().forEach(definition::define);
        definition.define(
                DELAY_ENABLE,
                ConfigDef.Type.BOOLEAN,
                true,
                ConfigDef.Importance.MEDIUM,
                "Whether delay headers hold records back. If false they are plain headers, for mirrors and archives.");
        for (String name : WITH_BROKER_DEFAULT) {
            String value = broker.given().get(ServerTopicConfigSynonyms.serverSynonym(name));
            if (value != null) {
                brokerDefaults.put(name, value);
            }
        }
        defaultPolicy = toPolicy(Map.of());
    }

    static void defineBrokerDefaults(ConfigDef broker) {
        for (String name : WITH_BROKER_DEFAULT) {
            ConfigKey key = requireNonNull(LogConfig.configKeys().get(name));
            broker.define(
                    ServerTopicConfigSynonyms.serverSynonym(name),
                    key.type,
                    key.defaultValue,
                    key.validator,
                    key.importance,
                    "The default of the topic setting " + name + ".");
        }
    }

    /** Throws {@link InvalidConfigurationException} unless a topic may have these settings. */
    public void check(Map<String, String> settings) {
        if (new Encoder().putStrings(settings).size() > MAX_BYTES) {
            throw new InvalidConfigurationException(
                    "A topic's settings may take at most " + MAX_BYTES + " bytes. Shorten or remove some.");
        }
        try {
            var kafkas = new HashMap<>(settings);
            kafkas.remove(DELAY_ENABLE);
            LogConfig.validateNames(kafkas);
            LogConfig.validate(
                    Map.of(),
                    kafkas,
                    definition.parse(withDefaults(settings)),
                    /* isRemoteLogStorageSystemEnabled= */ false);
        } catch (ConfigException e) {
            throw new InvalidConfigurationException(e.getMessage());
        }
    }

    /** The settings must have passed {@link #check}. */
    public TopicPolicy policyOf(Map<String, String> settings) {
        return settings.isEmpty() ? defaultPolicy : toPolicy(settings);
    }

    /** Every setting of a topic that has these of its own, by name. */
    public List<Setting> describe(Map<String, String> settings) {
        return definition.configKeys().values().stream()
                .filter(key -> !key.internalConfig || settings.containsKey(key.name))
                .sorted(Comparator.comparing(key -> key.name))
                .map(key -> describe(key, settings))
                .toList();
    }

    private Setting describe(ConfigKey key, Map<String, String> settings) {
        String brokerName = ServerTopicConfigSynonyms.TOPIC_CONFIG_SYNONYMS.getOrDefault(key.name, key.name);
        return Setting.builder(key)
                .from(Setting.Source.TOPIC, key.name, settings.get(key.name))
                .from(Setting.Source.STATIC_BROKER, brokerName, brokerDefaults.get(key.name))
                .orDefault(brokerName);
    }

    private Map<String, String> withDefaults(Map<String, String> settings) {
        var all = new HashMap<>(brokerDefaults);
        all.putAll(settings);
        return all;
    }

    private TopicPolicy toPolicy(Map<String, String> settings) {
        Map<String, String> all = withDefaults(settings);
        var log = new LogConfig(all);
        return new TopicPolicy(
                log.maxMessageSize(),
                log.maxDecompressedMessageBytes(),
                log.messageTimestampType,
                log.messageTimestampBeforeMaxMs,
                log.messageTimestampAfterMaxMs,
                log.compression,
                log.compact,
                log.flushInterval,
                Boolean.parseBoolean(all.getOrDefault(DELAY_ENABLE, "true").strip()));
    }
}
