package io.tarry.broker.config;

import io.tarry.broker.cluster.ShardLayout;
import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.env.Clock;
import io.tarry.store.monitor.ThrottledLog;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.server.config.ConfigSynonym;
import org.apache.kafka.server.config.ServerTopicConfigSynonyms;
import org.apache.kafka.storage.internals.log.LogConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Checks and resolves the settings of topics. Kafka's {@link LogConfig} supplies the names, defaults and checks, and
 * Tarry adds a few of its own. Thread-safe.
 */
public final class TopicSettings {
    /** The maximum encoded size of one topic's settings, names and values together. */
    public static final int MAX_BYTES = 64 * 1024;

    public static final String SHARDS = "shards";

    private static final String DELAY_ENABLE = "delay.enable";
    private static final String DELAY_DEFAULT = "delay.default.ms";
    private static final String KEY_INDEX_ENABLE = "key.index.enable";
    private static final String MAX_PER_SECOND = "delay.release.max.per.second";
    private static final String HISTORY = "delay.history.ms";
    private static final String MAX_PENDING_BYTES = "delay.max.pending.bytes";

    /** The settings that a node below {@link FeatureLevel#SCHEDULES} would ignore. */
    private static final List<String> SCHEDULE_SETTINGS =
            List.of(BrokerConfig.RELEASE_PAUSED, MAX_PER_SECOND, HISTORY, MAX_PENDING_BYTES);

    private static final List<String> RELAY_SETTINGS = List.of(RelayRoute.TOPIC, RelayRoute.PARTITIONER);

    private final ConfigDef definition = new ConfigDef();

    private final int scheduleQueues;
    private final ThrottledLog ignoredSettings;
    private volatile Defaults defaults;
    private volatile boolean hasInbox;
    private volatile Function<String, Optional<String>> problemWithRelayTarget =
            target -> Optional.of("The relay is off. Start the broker with relay.bootstrap.servers and relay.topics.");

    /**
     * The defaults that the broker's settings give to topics, and the policy of a topic that overrides none of them.
     */
    private record Defaults(SettingLayers layers, Map<String, String> values, TopicPolicy policy) {}

    public TopicSettings(BrokerConfig broker, Clock clock) {
        ignoredSettings = new ThrottledLog(LoggerFactory.getLogger(TopicSettings.class), clock::monotonicNs);
        scheduleQueues = broker.delayRules().freeFormQueue() + 1;
        LogConfig.configKeys().values().forEach(definition::define);
        definition.define(
                DELAY_ENABLE,
                ConfigDef.Type.BOOLEAN,
                true,
                ConfigDef.Importance.MEDIUM,
                "Whether delay headers hold records back. If false they are plain headers, for mirrors and archives.");
        definition.define(
                DELAY_DEFAULT,
                ConfigDef.Type.LONG,
                0,
                ConfigDef.Range.between(0, broker.delayRules().maxDelayMs()),
                ConfigDef.Importance.MEDIUM,
                "The delay of every record that sets no time itself, for producers that cannot set headers.");
        definition.define(
                KEY_INDEX_ENABLE,
                ConfigDef.Type.BOOLEAN,
                true,
                ConfigDef.Importance.LOW,
                "Whether new records are put in the key index, through which they can be found by key.");
        definition.define(
                SHARDS,
                ConfigDef.Type.INT,
                1,
                ConfigDef.Range.between(1, ShardLayout.MAX_SHARDS),
                ConfigDef.Importance.MEDIUM,
                "Over how many shards the partitions are spread. It is fixed when the topic is created. Above 1, records cannot have delay ids or tags.");
        defineScheduleSettings();
        RelayRoute.defineIn(definition);
        defaults = defaultsOf(new SettingLayers(Map.of(), Map.of(), broker.given()));
    }

    private void defineScheduleSettings() {
        TopicDelayRules usual = TopicDelayRules.DEFAULTS;
        definition.define(
                BrokerConfig.RELEASE_PAUSED,
                ConfigDef.Type.BOOLEAN,
                usual.paused(),
                ConfigDef.Importance.MEDIUM,
                "Whether this topic's delayed records stay pending even when they are due.");
        definition.define(
                MAX_PER_SECOND,
                ConfigDef.Type.LONG,
                usual.maxPerSecond(),
                TopicSettings::checkLimit,
                ConfigDef.Importance.MEDIUM,
                "The most delayed records that are delivered to this topic in a second, or -1 for no limit.");
        definition.define(
                HISTORY,
                ConfigDef.Type.LONG,
                usual.historyMs(),
                ConfigDef.Range.atLeast(0),
                ConfigDef.Importance.MEDIUM,
                "How long the history of this topic's delay ids is kept. With 0, none is kept.");
        definition.define(
                MAX_PENDING_BYTES,
                ConfigDef.Type.LONG,
                usual.maxPendingBytes(),
                TopicSettings::checkLimit,
                ConfigDef.Importance.MEDIUM,
                "The most bytes that this topic's pending records may take, or -1 for no limit. Cancels are always accepted.");
    }

    private static void checkLimit(String name, @Nullable Object value) {
        if (!(value instanceof Long limit) || (limit < 1 && limit != TopicDelayRules.NO_LIMIT)) {
            throw new ConfigException(name, value, "Give a number of at least 1, or -1 for no limit.");
        }
    }

    /** Throws an {@code ApiException} if a topic's settings need a feature level that the log has not reached. */
    public static void checkLevel(Map<String, String> settings, FeatureLevel level) {
        SCHEDULE_SETTINGS.stream()
                .filter(settings::containsKey)
                .forEach(name -> level.require(FeatureLevel.SCHEDULES, "The topic setting " + name));
        RELAY_SETTINGS.stream()
                .filter(settings::containsKey)
                .forEach(name -> level.require(FeatureLevel.RELAY, "The topic setting " + name));
    }

    /** Returns over how many shards a topic with these settings is spread. They must have passed {@link #check}. */
    public static int shardsOf(Map<String, String> settings) {
        return parse(settings, SHARDS, ConfigDef.Type.INT, 1);
    }

    /** Returns a topic's new settings with its {@link #SHARDS} as before, or throws if they name another number. */
    public static Map<String, String> keepingShards(Map<String, String> before, Map<String, String> after) {
        String asked = after.get(SHARDS);
        if (asked != null && !asked.strip().equals(Integer.toString(shardsOf(before)))) {
            throw new InvalidConfigurationException("A partition stays on its shard, so the setting " + SHARDS
                    + " cannot change. Create another topic.");
        }
        var kept = new TreeMap<>(after);
        kept.compute(SHARDS, (name, given) -> before.get(SHARDS));
        return kept;
    }

    /** Notes that the relay has an inbox. It is read on shard 0, so the topics that it feeds must be there. */
    public void expectInbox() {
        hasInbox = true;
    }

    /** Returns whether the inbox would store its records for the Kafka topic of this name in a topic with these settings. */
    public boolean mayBeFedByInbox(String name, Map<String, String> settings) {
        return hasInbox
                && name.equals(settings.getOrDefault(RelayRoute.TOPIC, "").strip());
    }

    /** Makes {@link #check} accept the values of {@code relay.topic} in which the function finds no problem. */
    public void allowRelayTargets(Function<String, Optional<String>> problemWithTarget) {
        problemWithRelayTarget = problemWithTarget;
    }

    void useDefaults(SettingLayers layers) {
        defaults = defaultsOf(layers);
    }

    private Defaults defaultsOf(SettingLayers layers) {
        Map<String, String> values = layers.topicDefaults();
        return new Defaults(layers, values, toPolicy(values));
    }

    /** How many partitions the schedule topic needs: one for each delay level, and one for all other delays. */
    public int scheduleQueues() {
        return scheduleQueues;
    }

    public ConfigDef definition() {
        return definition;
    }

    static void checkSize(Map<String, String> settings) {
        if (new Encoder().putStrings(settings).size() > MAX_BYTES) {
            throw new InvalidConfigurationException(
                    "The settings may take at most " + MAX_BYTES + " bytes. Shorten or remove some.");
        }
    }

    /**
     * Throws {@link InvalidConfigurationException} unless these settings are valid for a topic. The check includes
     * building a {@link TopicPolicy} from them, so that accepted settings are known to be usable.
     */
    public void check(Map<String, String> settings) {
        checkSize(settings);
        try {
            var kafkaSettings = new HashMap<>(settings);
            kafkaSettings.keySet().removeAll(Set.of(SHARDS, DELAY_ENABLE, DELAY_DEFAULT, KEY_INDEX_ENABLE));
            SCHEDULE_SETTINGS.forEach(kafkaSettings::remove);
            RELAY_SETTINGS.forEach(kafkaSettings::remove);
            LogConfig.validateNames(kafkaSettings);
            LogConfig.validate(
                    Map.of(),
                    kafkaSettings,
                    definition.parse(withDefaults(settings)),
                    /* isRemoteLogStorageSystemEnabled= */ false);
            RelayRoute relay = toPolicy(withDefaults(settings)).relay();
            if (relay != null) {
                problemWithRelayTarget.apply(relay.target()).ifPresent(problem -> {
                    throw new ConfigException(RelayRoute.TOPIC, relay.target(), problem);
                });
            }
        } catch (ConfigException e) {
            throw new InvalidConfigurationException(e.getMessage());
        }
    }

    /**
     * Builds the policy for settings that were read from the log. This never throws, because one invalid stored value
     * would otherwise prevent the broker from ever starting.
     */
    public TopicPolicy policyOf(Map<String, String> settings) {
        if (settings.isEmpty()) {
            return defaults.policy();
        }
        try {
            return toPolicy(withDefaults(settings));
        } catch (KafkaException | IllegalArgumentException e) {
            return toPolicy(withDefaults(usable(settings)));
        }
    }

    /** Drops the stored settings that this version of Tarry cannot use, so that their defaults apply. */
    private Map<String, String> usable(Map<String, String> stored) {

        var kept = new HashMap<String, String>();
        stored.forEach((name, value) -> {
            String problem = problemWith(Map.of(name, value));
            if (problem == null) {
                kept.put(name, value);
            } else {
                ignoredSettings.error(
                        "The stored topic setting {} is ignored, and its default applies. Set it again or delete it. {}",
                        name,
                        problem);
            }
        });
        return kept;
    }

    private static @Nullable String problemWith(Map<String, String> settings) {
        try {
            var unused = toPolicy(settings);
            return null;
        } catch (KafkaException | IllegalArgumentException e) {
            return String.valueOf(e.getMessage());
        }
    }

    /**
     * Whether the broker's {@code log.flush.interval.messages} is 1. If so, offset commits and transaction markers also
     * wait for a flush.
     */
    public boolean flushesEveryWrite() {
        return defaults.policy().flushRecords() == 1;
    }

    /** Describes every setting of a topic that has these overrides, sorted by name. */
    public List<Setting> describe(Map<String, String> settings) {
        return definition.configKeys().values().stream()
                .filter(key -> !key.internalConfig || settings.containsKey(key.name))
                .sorted(Comparator.comparing(key -> key.name))
                .map(key -> describe(key, settings))
                .toList();
    }

    private Setting describe(ConfigKey key, Map<String, String> settings) {
        Setting.Builder setting = Setting.builder(key).from(Setting.Source.TOPIC, key.name, settings.get(key.name));
        Defaults inherited = defaults;
        for (ConfigSynonym name : TopicDefaults.namesOf(key.name)) {
            inherited.layers().addTo(setting, name.name());
        }
        return setting.orDefault(ServerTopicConfigSynonyms.TOPIC_CONFIG_SYNONYMS.getOrDefault(key.name, key.name))
                .inForceAs(settings.getOrDefault(key.name, inherited.values().get(key.name)));
    }

    private Map<String, String> withDefaults(Map<String, String> settings) {
        var all = new HashMap<>(defaults.values());
        all.putAll(settings);
        return all;
    }

    private static TopicPolicy toPolicy(Map<String, String> all) {
        var log = new LogConfig(all);
        RelayRoute relay = RelayRoute.of(all);
        return new TopicPolicy(
                log.maxMessageSize(),
                log.maxDecompressedMessageBytes(),
                log.messageTimestampType,
                log.messageTimestampBeforeMaxMs,
                log.messageTimestampAfterMaxMs,
                log.compression,
                new CleanupPolicy(
                        log.delete,
                        log.retentionMs,
                        log.retentionSize,
                        log.compact,
                        log.segmentMs,
                        log.segmentSize(),
                        log.minCleanableRatio,
                        log.compactionLagMs,
                        log.maxCompactionLagMs,
                        log.deleteRetentionMs),
                log.flushInterval,
                log.getBoolean("errors.deadletterqueue.group.enable"),
                parse(all, DELAY_ENABLE, ConfigDef.Type.BOOLEAN, true),
                parse(all, DELAY_DEFAULT, ConfigDef.Type.LONG, 0L),
                new TopicDelayRules(
                        parse(
                                all,
                                BrokerConfig.RELEASE_PAUSED,
                                ConfigDef.Type.BOOLEAN,
                                TopicDelayRules.DEFAULTS.paused()),
                        parse(all, MAX_PER_SECOND, ConfigDef.Type.LONG, TopicDelayRules.DEFAULTS.maxPerSecond()),
                        parse(all, HISTORY, ConfigDef.Type.LONG, TopicDelayRules.DEFAULTS.historyMs()),
                        parse(all, MAX_PENDING_BYTES, ConfigDef.Type.LONG, TopicDelayRules.DEFAULTS.maxPendingBytes()),
                        /* isRelayed= */ relay != null),
                parse(all, KEY_INDEX_ENABLE, ConfigDef.Type.BOOLEAN, true),
                relay);
    }

    /** Parses one of Tarry's own topic settings with the same parser that validated it. */
    @SuppressWarnings("unchecked") // The caller passes a default of the Java class that matches the type.
    private static <T> T parse(Map<String, String> all, String name, ConfigDef.Type type, T defaultValue) {
        return all.containsKey(name) ? (T) ConfigDef.parseType(name, all.get(name), type) : defaultValue;
    }
}
