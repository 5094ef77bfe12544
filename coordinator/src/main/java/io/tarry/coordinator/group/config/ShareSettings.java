package io.tarry.coordinator.group.config;

import io.tarry.coordinator.share.state.ShareRules;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigException;

/** Defines and resolves the settings that control delivery to share groups, both broker-wide and for a single group. */
public final class ShareSettings {
    static final String MAX_SESSIONS = "group.share.max.share.sessions";

    private static final String LOCK = "share.record.lock.duration.ms";
    private static final String MAX_LOCKS = "share.partition.max.record.locks";
    private static final String MAX_DELIVERIES = "share.delivery.count.limit";
    private static final String BACKOFF = "share.retry.backoff.ms";
    private static final String MAX_BACKOFF = "share.retry.backoff.max.ms";
    private static final String RENEW = "share.renew.acknowledge.enable";
    private static final String ISOLATION = "share.isolation.level";
    private static final String OFFSET_RESET = "share.auto.offset.reset";
    private static final String DEAD_LETTER_TOPIC = "errors.deadletterqueue.topic.name";
    private static final String COPY = "errors.deadletterqueue.copy.record.enable";

    /** The group settings that override a broker setting, which has the same name with the prefix "group.". */
    public static final List<String> OVERRIDES = List.of(LOCK, MAX_LOCKS, MAX_DELIVERIES, BACKOFF, MAX_BACKOFF);

    /** The group settings that have no broker setting as their default. */
    public static final List<String> GROUP_ONLY = List.of(RENEW, ISOLATION, OFFSET_RESET, DEAD_LETTER_TOPIC, COPY);

    private ShareSettings() {}

    /** Adds the broker's settings, with Kafka's defaults and ranges. */
    static void define(ConfigDef settings) {
        defineBounded(
                settings,
                LOCK,
                "How long a share consumer may hold a record.",
                new Bound(30_000, 1000, 3_600_000),
                new Bound(15_000, 1000, 30_000),
                new Bound(60_000, 30_000, 3_600_000));
        defineBounded(
                settings,
                MAX_LOCKS,
                "How many records of one partition a share group may hold at once.",
                new Bound(2000, 100, ShareRules.MAX_LOCKS),
                new Bound(100, 100, 2000),
                new Bound(4000, 2000, ShareRules.MAX_LOCKS));
        defineBounded(
                settings,
                MAX_DELIVERIES,
                "How often a share group is given a record.",
                new Bound(5, 2, 10),
                new Bound(2, 2, 5),
                new Bound(10, 5, 25));
        settings.define(
                MAX_SESSIONS,
                ConfigDef.Type.INT,
                2000,
                Range.atLeast(1),
                Importance.LOW,
                "The most share consumers that may fetch.");
        defineBackoff(settings, "group.");
    }

    /** Defines the group settings that Tarry adds to Kafka's. */
    public static ConfigDef additions() {
        return defineBackoff(new ConfigDef(), "");
    }

    private static ConfigDef defineBackoff(ConfigDef settings, String prefix) {
        Range range = Range.between(0, ShareRules.MAX_BACKOFF_MS);
        return settings.define(
                        prefix + BACKOFF,
                        ConfigDef.Type.LONG,
                        0L,
                        range,
                        Importance.MEDIUM,
                        "How long a record that a share consumer failed waits for its second attempt. It doubles for each later one.")
                .define(
                        prefix + MAX_BACKOFF,
                        ConfigDef.Type.LONG,
                        3_600_000L,
                        range,
                        Importance.MEDIUM,
                        "Where that doubling stops.");
    }

    private record Bound(int value, int least, int most) {
        void define(ConfigDef settings, String name, String doc) {
            settings.define(name, ConfigDef.Type.INT, value, Range.between(least, most), Importance.LOW, doc);
        }
    }

    private static void defineBounded(
            ConfigDef settings, String groupName, String doc, Bound usual, Bound min, Bound max) {
        String name = "group." + groupName;
        usual.define(settings, name, doc);
        min.define(
                settings,
                name.replace("share.", "share.min."),
                "The least that " + name + " may be, also for one group.");
        max.define(
                settings,
                name.replace("share.", "share.max."),
                "The most that " + name + " may be, also for one group.");
    }

    /** Makes the checks that Kafka's own validation lacks. Throws {@link ConfigException} for an invalid value. */
    public static void check(Map<String, String> own) {
        additions().parse(own);
        String topic = own.getOrDefault(DEAD_LETTER_TOPIC, "");
        if (!topic.isEmpty()) {
            org.apache.kafka.common.internals.Topic.validate(topic, "The topic's name", problem -> {
                throw new ConfigException(DEAD_LETTER_TOPIC, topic, problem);
            });
        }
    }

    /** Resolves a group's effective settings. Its overrides must already have been validated. */
    public static ShareRules rulesOf(Map<String, String> own, GroupsConfig broker) {
        ToLongFunction<String> number = name -> own.containsKey(name)
                ? Long.parseLong(own.get(name))
                : broker.value("group." + name, Number.class).longValue();
        return new ShareRules(
                (int) number.applyAsLong(LOCK),
                (int) number.applyAsLong(MAX_LOCKS),
                (int) number.applyAsLong(MAX_DELIVERIES),
                !"false".equals(own.get(RENEW)),
                "read_committed".equals(own.get(ISOLATION)),
                own.getOrDefault(OFFSET_RESET, "latest"),
                number.applyAsLong(BACKOFF),
                number.applyAsLong(MAX_BACKOFF),
                own.getOrDefault(DEAD_LETTER_TOPIC, ""),
                "true".equals(own.get(COPY)));
    }
}
