package io.tarry.broker.config;

import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.write.Decision;
import io.tarry.store.StateMachine;
import io.tarry.store.Store;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import io.tarry.store.log.Frame;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/**
 * The broker's settings as an administrator sees them, and those that were changed while it ran. A resource's name is a
 * node's id, or empty for all nodes. The body of a {@link EntryKind#BROKER_SETTINGS} entry is that name, and then all
 * of its settings.
 */
public final class BrokerSettings implements Configurable, StateMachine {
    private static final String ALL_NODES = "";

    private final Store store;
    private final Cluster cluster;
    private final BrokerConfig config;
    private final TopicSettings topicSettings;
    private final Runnable onChange;
    private final String thisNode;
    private final ConfigDef changeable = new ConfigDef();
    private final Map<String, Map<String, String>> committed = new ConcurrentHashMap<>();
    private volatile boolean pauseWasChanged;
    /** Owned by the writer thread. */
    private Map<String, Map<String, String>> appended = new HashMap<>();

    /** {@code onChange} runs on the writer thread, once the topic settings have their new defaults. */
    public BrokerSettings(
            Store store, Cluster cluster, BrokerConfig config, TopicSettings topicSettings, Runnable onChange) {
        this.store = store;
        this.cluster = cluster;
        this.config = config;
        this.topicSettings = topicSettings;
        this.onChange = onChange;
        this.thisNode = Integer.toString(config.nodeId());
        BrokerConfig.defineChangeable(changeable);
    }

    /** A pause that was given at the start holds for that run, whatever a restored backup says, until it is changed. */
    public boolean isReleasePaused() {
        return isPause(layersOf(committed).value(BrokerConfig.RELEASE_PAUSED))
                || (isPause(config.given().get(BrokerConfig.RELEASE_PAUSED)) && !pauseWasChanged);
    }

    private static boolean isPause(@Nullable String value) {
        return Objects.equals(ConfigDef.parseType(BrokerConfig.RELEASE_PAUSED, value, ConfigDef.Type.BOOLEAN), true);
    }

    @Override
    public ConfigResource.Type type() {
        return ConfigResource.Type.BROKER;
    }

    @Override
    public List<String> names() {
        return List.of(thisNode);
    }

    @Override
    public ConfigDef definition() {
        return changeable;
    }

    @Override
    public List<Setting> describe(String node) {
        checkNode(node);
        BrokerLayers all = layersOf(committed);
        BrokerLayers shown = node.equals(ALL_NODES) ? new BrokerLayers(Map.of(), all.ofCluster(), Map.of()) : all;
        return config.knownKeys().values().stream()
                .filter(key -> !node.equals(ALL_NODES) || all.ofCluster().containsKey(key.name))
                .map(key -> shown.addTo(Setting.builder(key), key.name).orDefault(key.name))
                .toList();
    }

    @Override
    public CompletableFuture<?> alter(String node, UnaryOperator<Map<String, String>> change, boolean validateOnly) {
        // The leader makes the change for any node.
        if (cluster.members().stream().noneMatch(member -> node.equals(Integer.toString(member.id())))) {
            checkNode(node);
        }
        int maxBytes = Math.min(
                Frame.entryBytes(TopicSettings.MAX_BYTES + 64), store.log().maxEntryBytes());
        return Decision.submit(store, maxBytes, frame -> {
            Map<String, String> settings = change.apply(appended.getOrDefault(node, Map.of()));
            var after = new HashMap<>(appended);
            after.put(node, settings);
            check(settings, layersOf(after));
            if (!validateOnly) {
                frame.add(
                        EntryKind.BROKER_SETTINGS,
                        0,
                        0,
                        new Encoder().putString(node).putStrings(settings).toBuffer());
                frame.requireFlush();
                appended = after;
                pauseWasChanged |= change.apply(Map.of()).containsKey(BrokerConfig.RELEASE_PAUSED);
            }
            return settings;
        });
    }

    private void checkNode(String node) {
        if (!node.equals(ALL_NODES) && !node.equals(thisNode)) {
            throw new InvalidRequestException("This is node " + thisNode + ". Name it, or no node to mean all.");
        }
    }

    private void check(Map<String, String> settings, BrokerLayers outcome) {
        TopicSettings.checkSize(settings);
        for (String name : settings.keySet()) {
            if (!changeable.configKeys().containsKey(name)) {
                throw new InvalidRequestException(
                        config.knownKeys().containsKey(name)
                                ? name + " cannot change while the broker runs. Give it at the start."
                                : "Tarry has no broker setting " + name + ". Describe the broker to see those it has.");
            }
        }
        try {
            changeable.parse(settings);
            topicSettings.check(outcome.topicDefaults());
        } catch (ConfigException | InvalidConfigurationException e) {
            throw new InvalidRequestException(e.getMessage());
        }
    }

    private BrokerLayers layersOf(Map<String, Map<String, String>> byNode) {
        return new BrokerLayers(
                byNode.getOrDefault(thisNode, Map.of()), byNode.getOrDefault(ALL_NODES, Map.of()), config.given());
    }

    @Override
    public String name() {
        return "broker-settings";
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() == EntryKind.BROKER_SETTINGS) {
            restore(entry.body());
        }
    }

    @Override
    public void lead() {
        appended = new HashMap<>(committed);
    }

    @Override
    public void save(Encoder snapshot) {
        committed.forEach((node, settings) -> snapshot.putString(node).putStrings(settings));
    }

    @Override
    public void restore(Decoder snapshot) {
        while (snapshot.hasMore()) {
            committed.put(snapshot.getString(), snapshot.getStrings());
            topicSettings.useDefaults(layersOf(committed));
            onChange.run();
        }
    }
}
