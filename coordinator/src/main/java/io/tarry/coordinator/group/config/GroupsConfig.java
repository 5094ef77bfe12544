package io.tarry.coordinator.group.config;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;
import org.apache.kafka.coordinator.group.modern.share.ShareGroupConfig;
import org.jspecify.annotations.Nullable;

/**
 * The broker's settings for groups. They are defined here because Kafka's own definitions are slow to load, and include
 * many settings that would have no effect. Thread-safe.
 */
public final class GroupsConfig {
    /** The maximum length of a group id, and of a member's client id, instance id and other names. */
    public static final int MAX_ID_CHARS = 1024;

    private static final String MAX_GROUPS = "max.groups";
    private static final String MAX_STATE_BYTES = "group.state.max.bytes";
    private static final String MIN_SESSION = "group.min.session.timeout.ms";
    private static final String MAX_SESSION = "group.max.session.timeout.ms";
    private static final int DEFAULT_MAX_MEMBERS = 10_000;
    private static final int DEFAULT_MAX_SHARE_MEMBERS = 200;

    private static final Map<String, Object> FIXED = Map.of(
            "group.coordinator.threads",
            1,
            "group.coordinator.background.threads",
            1,
            // An assignment made in the background would reach a new member only with its next heartbeat, seconds
            // later.
            "group.consumer.assignor.offload.enable",
            false,
            "group.share.assignor.offload.enable",
            false,
            "group.streams.assignor.offload.enable",
            false);

    private final Map<String, String> given;
    private final Map<String, Object> values;
    private @Nullable GroupCoordinatorConfig forCoordinator;
    private @Nullable ShareGroupConfig forShareGroups;

    /**
     * Reads the settings, and ignores those of other modules.
     *
     * @throws ConfigException if a value is wrong
     */
    public GroupsConfig(Map<String, String> given) {
        this.given = Map.copyOf(given);
        this.values = definition().parse(given);
        if (value(MIN_SESSION, Integer.class) > value(MAX_SESSION, Integer.class)) {
            throw new ConfigException(
                    MIN_SESSION, values.get(MIN_SESSION), "Give at most " + MAX_SESSION + ", or raise that.");
        }
        // Let Kafka check the constraints between its settings. Skip that if all have their defaults, which are known
        // to be valid.
        if (values.keySet().stream().anyMatch(given::containsKey)) {
            try {
                forCoordinator();
                forShareGroups();
            } catch (IllegalArgumentException e) {
                throw new ConfigException("The settings for groups contradict each other: " + e.getMessage() + ".");
            }
        }
    }

    public static ConfigDef definition() {
        var settings = new ConfigDef();
        defineInt(settings, MAX_GROUPS, 100_000, 1, "The most groups that the broker keeps.");
        settings.define(
                MAX_STATE_BYTES,
                ConfigDef.Type.LONG,
                256L << 20,
                Range.atLeast(1),
                Importance.LOW,
                "The size of all groups and offsets at which no group and no offset is added.");

        settings.define(
                "offset.metadata.max.bytes",
                ConfigDef.Type.INT,
                4096,
                Range.between(0, Short.MAX_VALUE),
                Importance.LOW,
                "The longest metadata that an offset may be committed with.");
        defineInt(settings, "offsets.commit.timeout.ms", 5000, 1, "How long a change to a group may wait for the log.");
        defineInt(
                settings,
                "offsets.retention.minutes",
                7 * 24 * 60,
                1,
                "How long the offsets of an unused group or topic are kept.");
        settings.define(
                "offsets.retention.check.interval.ms",
                ConfigDef.Type.LONG,
                600_000L,
                Range.atLeast(1),
                Importance.LOW,
                "How often expired offsets and groups are removed.");

        defineInt(
                settings,
                "group.initial.rebalance.delay.ms",
                0,
                0,
                "How long a new classic group waits for more members.");
        defineInt(settings, "group.max.size", DEFAULT_MAX_MEMBERS, 1, "The most members of a classic group.");
        defineInt(settings, MIN_SESSION, 6000, 1, "The shortest session that a classic member may ask for.");
        defineInt(settings, MAX_SESSION, 1_800_000, 1, "The longest session that a classic member may ask for.");

        defineProtocol(settings, "consumer", "KIP-848", DEFAULT_MAX_MEMBERS);
        defineProtocol(settings, "share", "share", DEFAULT_MAX_SHARE_MEMBERS);
        ShareSettings.define(settings);
        defineProtocol(settings, "streams", "streams", DEFAULT_MAX_MEMBERS);
        defineInt(
                settings,
                "group.streams.initial.rebalance.delay.ms",
                3000,
                0,
                "How long a new streams group waits for more members.");
        defineInt(
                settings,
                "group.streams.num.standby.replicas",
                0,
                0,
                "How many standby copies each stateful task has.");
        defineInt(
                settings,
                "group.streams.max.standby.replicas",
                2,
                0,
                "The most that group.streams.num.standby.replicas may be, also for one group.");
        settings.define(
                "group.consumer.assignors",
                ConfigDef.Type.LIST,
                "uniform,range",
                ConfigDef.ValidList.in(false, "uniform", "range"),
                Importance.LOW,
                "The assignors that KIP-848 members may choose from, the default first.");
        return settings.define(
                "group.consumer.migration.policy",
                ConfigDef.Type.STRING,
                "bidirectional",
                ConfigDef.CaseInsensitiveValidString.in("bidirectional", "upgrade", "downgrade", "disabled"),
                Importance.LOW,
                "Whether a group with members may change from the classic protocol to KIP-848's, and back.");
    }

    /** Defines the settings that the consumer, share and streams protocols have in common. */
    private static void defineProtocol(ConfigDef settings, String protocol, String kind, int maxMembers) {
        String prefix = "group." + protocol + ".";
        defineInt(settings, prefix + "max.size", maxMembers, 1, "The most members of a " + kind + " group.");
        defineOverridable(
                settings,
                prefix,
                "session.timeout.ms",
                45_000,
                45_000,
                60_000,
                "How long a " + kind + " member may be silent.");
        defineOverridable(
                settings,
                prefix,
                "heartbeat.interval.ms",
                5000,
                5000,
                15_000,
                "How often a " + kind + " member sends a heartbeat.");
        defineOverridable(
                settings,
                prefix,
                "assignment.interval.ms",
                1000,
                0,
                15_000,
                "The least time between two assignments of a " + kind + " group.");
    }

    /** Defines a setting that a group may override, and the two settings that bound the override. */
    private static void defineOverridable(
            ConfigDef settings, String prefix, String suffix, int value, int min, int max, String doc) {
        String name = prefix + suffix;
        int least = Math.min(min, 1);
        defineInt(settings, name, value, least, doc);
        defineInt(
                settings,
                prefix + "min." + suffix,
                min,
                least,
                "The least that " + name + " may be, also for one group.");
        defineInt(
                settings,
                prefix + "max." + suffix,
                max,
                least,
                "The most that " + name + " may be, also for one group.");
    }

    private static void defineInt(ConfigDef settings, String name, int value, int least, String doc) {
        settings.define(name, ConfigDef.Type.INT, value, Range.atLeast(least), Importance.LOW, doc);
    }

    public @Nullable String given(String name) {
        return given.get(name);
    }

    public int maxGroups() {
        return value(MAX_GROUPS, Integer.class);
    }

    public int maxShareSessions() {
        return value(ShareSettings.MAX_SESSIONS, Integer.class);
    }

    public long maxStateBytes() {
        return value(MAX_STATE_BYTES, Long.class);
    }

    public synchronized GroupCoordinatorConfig forCoordinator() {
        if (forCoordinator == null) {
            var all = new HashMap<>(values);
            all.putAll(FIXED);
            forCoordinator = GroupCoordinatorConfig.fromProps(all);
        }
        return forCoordinator;
    }

    /** The configuration that Kafka needs to validate a group's settings. */
    public synchronized ShareGroupConfig forShareGroups() {
        if (forShareGroups == null) {
            forShareGroups = ShareGroupConfig.fromProps(values);
        }
        return forShareGroups;
    }

    <T> T value(String name, Class<T> type) {
        return type.cast(requireNonNull(values.get(name)));
    }
}
