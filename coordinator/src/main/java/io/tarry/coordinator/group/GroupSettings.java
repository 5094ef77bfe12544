package io.tarry.coordinator.group;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.config.Configurable;
import io.tarry.broker.config.Setting;
import io.tarry.broker.write.Decision;
import io.tarry.coordinator.share.ShareRules;
import io.tarry.store.StateMachine;
import io.tarry.store.Store;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import io.tarry.store.log.Frame;
import io.tarry.store.memory.StateBudget;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.coordinator.group.GroupConfig;

/**
 * The settings that single groups have of their own. As in Kafka, they may come before the group, and outlive it. The
 * writer thread applies entries; any thread may read and ask for changes.
 *
 * <pre>
 * GROUP_SETTINGS  | groupId | count (4) | { name | value } ... |     Each string follows its 4-byte length.
 * </pre>
 *
 * An entry has all of a group's settings, and the snapshot is one such body for each group that has any.
 */
final class GroupSettings implements Configurable, StateMachine {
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

    /** Most override the broker's setting of the same name after "group.". */
    private static final List<String> NAMES = Stream.of(MEMBERSHIP, ShareSettings.OVERRIDES, ShareSettings.GROUP_ONLY)
            .flatMap(List::stream)
            .sorted()
            .toList();

    /** About the heap that a group's settings take beside their text. Kafka's coordinator keeps every default beside them. */
    private static final int GROUP_HEAP_BYTES = 8 * 1024;

    private static final int MAX_VALUE_CHARS = 255;

    private static final int MAX_ENTRY_BYTES = 8 * 1024;

    private final Store store;
    private final GroupsConfig config;
    private final Coordinator coordinator;
    private final Map<String, Map<String, String>> committed = new ConcurrentHashMap<>();

    /** As they will be once all that is appended has committed. */
    private final Map<String, Map<String, String>> appended = new HashMap<>();

    private final AtomicLong heapBytes = new AtomicLong();
    private boolean leading;

    GroupSettings(Store store, GroupsConfig config, Coordinator coordinator) {
        this.store = store;
        this.config = config;
        this.coordinator = coordinator;
        store.stateBudget().register(StateBudget.Kind.GROUPS, heapBytes::get);
    }

    @Override
    public ConfigResource.Type type() {
        return ConfigResource.Type.GROUP;
    }

    @Override
    public List<String> names() {
        return committed.keySet().stream().sorted().toList();
    }

    @Override
    public ConfigDef definition() {
        var definition = new ConfigDef();
        NAMES.forEach(name -> definition.define(keyOf(name)));
        return definition;
    }

    private static ConfigKey keyOf(String name) {
        ConfigKey kafkas = GroupConfig.CONFIG_DEF.configKeys().get(name);
        return kafkas != null
                ? kafkas
                : requireNonNull(ShareSettings.additions().configKeys().get(name));
    }

    ShareRules shareRulesOf(String groupId) {
        return ShareSettings.rulesOf(committed.getOrDefault(groupId, Map.of()), config);
    }

    @Override
    public List<Setting> describe(String groupId) {
        checkId(groupId);
        Map<String, String> own = committed.getOrDefault(groupId, Map.of());
        return NAMES.stream()
                .map(name -> Setting.builder(keyOf(name))
                        .from(Setting.Source.GROUP, name, own.get(name))
                        .from(Setting.Source.STATIC_BROKER, "group." + name, config.given("group." + name))
                        .orDefault(ShareSettings.GROUP_ONLY.contains(name) ? name : "group." + name))
                .toList();
    }

    @Override
    public CompletableFuture<?> alter(String groupId, UnaryOperator<Map<String, String>> change, boolean validateOnly) {
        // Waiting for the coordinator keeps the loading of its classes off the writer thread.
        return coordinator.ask(loaded -> Decision.submit(store, Frame.entryBytes(MAX_ENTRY_BYTES), frame -> {
            checkId(groupId);
            Map<String, String> settings = checked(change.apply(appended.getOrDefault(groupId, Map.of())));
            if (!settings.isEmpty() && !appended.containsKey(groupId) && appended.size() >= config.maxGroups()) {
                throw new PolicyViolationException(
                        "As many groups have settings as max.groups allows, %d. Remove some, or raise that setting."
                                .formatted(config.maxGroups()));
            }
            long growth = heapBytes(groupId, settings) - heapBytes(groupId, appended.getOrDefault(groupId, Map.of()));
            store.stateBudget().require(StateBudget.Kind.GROUPS, growth);
            if (!validateOnly) {
                frame.add(
                        EntryKind.GROUP_SETTINGS,
                        0,
                        0,
                        new Encoder().putString(groupId).putStrings(settings).toBuffer());
                frame.requireFlush();
                put(appended, groupId, settings);
                heapBytes.addAndGet(growth);
            }
            return settings;
        }));
    }

    private static void checkId(String groupId) {
        if (groupId.isEmpty() || groupId.length() > GroupLimits.MAX_ID_CHARS) {
            throw new InvalidRequestException("Name a group, in at most " + GroupLimits.MAX_ID_CHARS + " characters.");
        }
    }

    private static long heapBytes(String groupId, Map<String, String> settings) {
        return settings.isEmpty()
                ? 0
                : GROUP_HEAP_BYTES
                        + Stream.concat(Stream.of(groupId), settings.values().stream())
                                .mapToLong(text -> StateBudget.textCost(text, 3))
                                .sum();
    }

    /** Returns the settings in their standard spelling, which bounds their size. */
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
            var kafkas = new HashMap<>(standard);
            kafkas.keySet().retainAll(GroupConfig.configNames());
            GroupConfig.validate(kafkas, config.forCoordinator(), config.forShareGroups());
        } catch (ConfigException e) {
            throw new InvalidConfigurationException(e.getMessage());
        }
        return standard;
    }

    @Override
    public String name() {
        return "group-settings";
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() == EntryKind.GROUP_SETTINGS) {
            read(entry.body());
        }
    }

    private void read(Decoder in) {
        String groupId = in.getString();
        Map<String, String> settings = in.getStrings();
        put(committed, groupId, settings);
        if (leading) {
            coordinator.tell(embedded -> embedded.groupConfigured(groupId, settings));
        }
    }

    private static void put(Map<String, Map<String, String>> byGroup, String groupId, Map<String, String> settings) {
        if (settings.isEmpty()) {
            byGroup.remove(groupId);
        } else {
            byGroup.put(groupId, Collections.unmodifiableMap(settings));
        }
    }

    @Override
    public void lead() {
        leading = true;
        appended.clear();
        appended.putAll(committed);
        heapBytes.set(appended.entrySet().stream()
                .mapToLong(group -> heapBytes(group.getKey(), group.getValue()))
                .sum());
        var existing = new HashMap<>(committed);
        coordinator.tell(embedded -> existing.forEach(embedded::groupConfigured));
    }

    @Override
    public void save(Encoder snapshot) {
        committed.forEach((groupId, settings) -> snapshot.putString(groupId).putStrings(settings));
    }

    @Override
    public void restore(Decoder snapshot) {
        while (snapshot.hasMore()) {
            read(snapshot);
        }
    }
}
