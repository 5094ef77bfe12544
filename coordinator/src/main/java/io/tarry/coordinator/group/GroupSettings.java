package io.tarry.coordinator.group;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.config.ConfigurableResources;
import io.tarry.broker.config.Setting;
import io.tarry.broker.config.SettingsRowLayout;
import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.group.config.ShareSettings;
import io.tarry.coordinator.group.runtime.CoordinatorThread;
import io.tarry.coordinator.share.state.ShareRules;
import io.tarry.store.command.LoggedMap;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.memory.StateBudget;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.coordinator.group.GroupConfig;

/**
 * The settings of individual groups. As in Kafka, they may be set before the group exists, and they outlive it. Each
 * {@link EntryKind#GROUP_SETTINGS} entry has all the settings of one group, as {@link SettingsRowLayout} describes.
 * Thread-safe.
 */
final class GroupSettings implements ConfigurableResources {
    private static final List<String> MEMBERSHIP = List.of(
            "consumer.assignment.interval.ms",
            "consumer.heartbeat.interval.ms",
            "consumer.session.timeout.ms",
            "share.assignment.interval.ms",
            "share.heartbeat.interval.ms",
            "share.session.timeout.ms",
            "streams.assignment.interval.ms",
            "streams.heartbeat.interval.ms",
            "streams.initial.rebalance.delay.ms",
            "streams.num.standby.replicas",
            "streams.session.timeout.ms");

    /**
     * All settings that a group can have. Most override the broker setting that has the same name with the prefix
     * "group.".
     */
    private static final List<String> NAMES = Stream.of(MEMBERSHIP, ShareSettings.OVERRIDES, ShareSettings.GROUP_ONLY)
            .flatMap(List::stream)
            .sorted()
            .toList();

    /**
     * The approximate heap that a group's settings take, excluding their text. It is large because Kafka's coordinator
     * also stores every default for each group.
     */
    private static final int GROUP_HEAP_BYTES = 8 * 1024;

    private static final int MAX_VALUE_CHARS = 255;

    private static final int MAX_ENTRY_BYTES = 8 * 1024;

    private final GroupsConfig config;
    private final CoordinatorThread coordinator;
    private final LoggedMap<String, Map<String, String>> table;

    GroupSettings(WriteQueue writes, StateBudget budget, GroupsConfig config, CoordinatorThread coordinator) {
        this.config = config;
        this.coordinator = coordinator;
        String whenFull = "As many groups have settings as max.groups allows, %d. Remove some, or raise that setting."
                .formatted(config.maxGroups());
        var definition = new LoggedMap.Definition(
                "group-settings", EntryKind.GROUP_SETTINGS, MAX_ENTRY_BYTES, config.maxGroups(), whenFull);
        table = new LoggedMap<>(writes, definition, new Layout()).countedIn(budget, StateBudget.Kind.GROUPS);
    }

    LoggedMap<?, ?> table() {
        return table;
    }

    /** A live view of the committed settings, by group id. */
    Map<String, Map<String, String>> byGroup() {
        return table.rows();
    }

    @Override
    public ConfigResource.Type type() {
        return ConfigResource.Type.GROUP;
    }

    @Override
    public List<String> names() {
        return table.rows().keySet().stream().sorted().toList();
    }

    @Override
    public ConfigDef definition() {
        var definition = new ConfigDef();
        NAMES.forEach(name -> definition.define(keyOf(name)));
        return definition;
    }

    private static ConfigKey keyOf(String name) {
        ConfigKey kafkaSettings = GroupConfig.CONFIG_DEF.configKeys().get(name);
        return kafkaSettings != null
                ? kafkaSettings
                : requireNonNull(ShareSettings.additions().configKeys().get(name));
    }

    ShareRules shareRulesOf(String groupId) {
        return ShareSettings.rulesOf(table.rows().getOrDefault(groupId, Map.of()), config);
    }

    @Override
    public List<Setting> describe(String groupId) {
        checkId(groupId);
        Map<String, String> own = table.rows().getOrDefault(groupId, Map.of());
        return NAMES.stream()
                .map(name -> Setting.builder(keyOf(name))
                        .from(Setting.Source.GROUP, name, own.get(name))
                        .from(Setting.Source.STATIC_BROKER, "group." + name, config.given("group." + name))
                        .orDefault(ShareSettings.GROUP_ONLY.contains(name) ? name : "group." + name))
                .toList();
    }

    @Override
    public CompletableFuture<?> alter(String groupId, UnaryOperator<Map<String, String>> change, boolean validateOnly) {
        // Validation uses the coordinator's classes. Wait until the coordinator has loaded, so that the writer thread
        // does not have to load them.
        return coordinator.call(loaded -> table.put(
                groupId,
                SettingsRowLayout.changeOfRow(present -> {
                    checkId(groupId);
                    return checked(change.apply(present));
                }),
                validateOnly));
    }

    private static void checkId(String groupId) {
        if (groupId.isEmpty() || groupId.length() > GroupsConfig.MAX_ID_CHARS) {
            throw new InvalidRequestException("Name a group, in at most " + GroupsConfig.MAX_ID_CHARS + " characters.");
        }
    }

    /** Validates the settings, and returns them with their values in canonical form, which bounds their size. */
    private Map<String, String> checked(Map<String, String> settings) {
        var standard = new TreeMap<String, String>();
        try {
            settings.forEach((name, value) -> {
                if (!NAMES.contains(name)) {
                    throw new InvalidConfigurationException(
                            "A group has no setting %s. Use one of %s.".formatted(name, NAMES));
                }
                if (value.length() > MAX_VALUE_CHARS) {
                    throw new InvalidConfigurationException(
                            "The value of %s may have at most %d characters.".formatted(name, MAX_VALUE_CHARS));
                }
                standard.put(name, String.valueOf(ConfigDef.parseType(name, value, keyOf(name).type)));
            });
            ShareSettings.check(standard);
            var kafkaSettings = new HashMap<>(standard);
            kafkaSettings.keySet().retainAll(GroupConfig.configNames());
            GroupConfig.validate(kafkaSettings, config.forCoordinator(), config.forShareGroups());
        } catch (ConfigException e) {
            throw new InvalidConfigurationException(e.getMessage());
        }
        return standard;
    }

    private static final class Layout extends SettingsRowLayout {
        @Override
        public long heapBytes(String groupId, Map<String, String> settings) {
            return GROUP_HEAP_BYTES
                    + Stream.concat(Stream.of(groupId), settings.values().stream())
                            .mapToLong(text -> StateBudget.textCost(text, 3))
                            .sum();
        }
    }
}
