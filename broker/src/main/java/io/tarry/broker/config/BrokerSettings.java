package io.tarry.broker.config;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.MetadataCopies;
import io.tarry.broker.cluster.ReplicaLimit;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.command.LoggedMap;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.log.format.EntryKind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/**
 * Describes the broker's settings to administrators, and stores the dynamic ones, which are changed while the broker
 * runs. A resource name is a node id, or empty for all nodes. The body of a {@link EntryKind#BROKER_SETTINGS} entry is
 * that name, followed by all of its dynamic settings.
 */
public final class BrokerSettings implements ConfigurableResources {
    private static final String ALL_NODES = "";

    private final Cluster cluster;
    private final BrokerConfig config;
    private final TopicSettings topicSettings;
    private final Runnable onChange;
    private final String thisNode;
    private final ConfigDef changeable = new ConfigDef();
    private final LoggedMap<String, Map<String, String>> table;
    private final StartupPause startupPause;
    private final ShardDirectory directory;
    private final ReplicaLimit replicaLimit;
    private final MetadataCopies copies;
    private final BooleanSupplier isFirstCopy;

    /**
     * {@code onChange} runs on the writer thread after each change, once the topic settings have their new defaults. {@code isFirstCopy}
     * says whether the shard is new, and is receiving settings that were changed long ago.
     */
    public BrokerSettings(
            WriteQueue writes,
            Cluster cluster,
            ShardDirectory directory,
            ReplicaLimit replicaLimit,
            MetadataCopies copies,
            BooleanSupplier isFirstCopy,
            BrokerConfig config,
            TopicSettings topicSettings,
            StartupPause startupPause,
            Runnable onChange) {
        this.startupPause = startupPause;

        this.cluster = cluster;
        this.directory = directory;
        this.replicaLimit = replicaLimit;
        this.copies = copies;
        this.isFirstCopy = isFirstCopy;
        this.config = config;
        this.topicSettings = topicSettings;
        this.onChange = onChange;
        this.thisNode = Integer.toString(config.nodeId());
        BrokerConfig.defineChangeable(changeable);
        // There is a row for each node, and one for all of them, so the number of rows needs no limit.
        var definition = new LoggedMap.Definition(
                "broker-settings", EntryKind.BROKER_SETTINGS, TopicSettings.MAX_BYTES + 64, Integer.MAX_VALUE, "");
        table = new LoggedMap<>(writes, definition, new Layout());
    }

    public LoggedMap<?, ?> table() {
        return table;
    }

    /** Returns how many shards the cluster should have. */
    public int wantedShards() {
        return shardsIn(layersOf(table.rows()).value(BrokerConfig.CLUSTER_SHARDS));
    }

    private static int shardsIn(@Nullable String value) {
        return value == null
                ? 1
                : (Integer) ConfigDef.parseType(BrokerConfig.CLUSTER_SHARDS, value, ConfigDef.Type.INT);
    }

    public boolean isReleasePaused() {
        return startupPause.isActive() || isPause(layersOf(table.rows()).value(BrokerConfig.RELEASE_PAUSED));
    }

    /** Pauses or resumes release on every node. It also removes the values that single nodes have, which would override that. */
    public CompletableFuture<?> setReleasePaused(boolean paused) {
        // Other nodes end their startup pause only when they see the value change. With several shards they release
        // too, so make it change.
        boolean repeatsResume = !paused
                && directory.isSharded()
                && "false".equals(pauseIn(table.rows().get(ALL_NODES)));
        CompletableFuture<?> done =
                repeatsResume ? storePause(true).thenCompose(earlier -> storePause(false)) : storePause(paused);
        for (String node : List.copyOf(table.rows().keySet())) {
            if (!node.equals(ALL_NODES) && pauseIn(table.rows().get(node)) != null) {
                done = done.thenCompose(
                        earlier -> put(node, settings -> withPause(settings, null), /* validateOnly= */ false));
            }
        }
        return done;
    }

    private CompletableFuture<?> storePause(boolean paused) {
        return put(ALL_NODES, settings -> withPause(settings, Boolean.toString(paused)), /* validateOnly= */ false);
    }

    /** Returns settings of the broker or of a topic in which {@code delay.release.paused} has a value, or has none. */
    public static Map<String, String> withPause(Map<String, String> settings, @Nullable String value) {
        var changed = new HashMap<>(settings);
        changed.compute(BrokerConfig.RELEASE_PAUSED, (name, before) -> value);
        return changed;
    }

    static boolean isPause(@Nullable String value) {
        return Objects.equals(ConfigDef.parseType(BrokerConfig.RELEASE_PAUSED, value, ConfigDef.Type.BOOLEAN), true);
    }

    private static @Nullable String pauseIn(@Nullable Map<String, String> settings) {
        return settings == null ? null : settings.get(BrokerConfig.RELEASE_PAUSED);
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
        SettingLayers all = layersOf(table.rows());
        SettingLayers shown = node.equals(ALL_NODES) ? new SettingLayers(Map.of(), all.ofCluster(), Map.of()) : all;
        return config.knownKeys().values().stream()
                .filter(key -> !key.internalConfig || config.given().containsKey(key.name))
                .filter(key -> !node.equals(ALL_NODES) || all.ofCluster().containsKey(key.name))
                .map(key -> shown.addTo(Setting.builder(key), key.name).orDefault(key.name))
                .toList();
    }

    @Override
    public CompletableFuture<?> alter(String node, UnaryOperator<Map<String, String>> change, boolean validateOnly) {
        // The leader changes the settings of every node, so the id of any member is valid here.
        if (Stream.concat(
                        cluster.members().stream().map(ClusterMember::id),
                        directory.layout().nodes().stream().map(ShardLayout.Host::id))
                .noneMatch(id -> node.equals(id.toString()))) {
            checkNode(node);
        }
        return put(node, change, validateOnly);
    }

    private CompletableFuture<?> put(String node, UnaryOperator<Map<String, String>> change, boolean validateOnly) {
        var changesPause = new AtomicBoolean();
        return table.put(
                        node,
                        SettingsRowLayout.changeOfRow(present -> {
                            Map<String, String> settings = change.apply(present);
                            var after = new HashMap<>(table.appendedRows());
                            after.put(node, settings);
                            check(settings, layersOf(after));
                            checkShards(
                                    node,
                                    present.get(BrokerConfig.CLUSTER_SHARDS),
                                    settings.get(BrokerConfig.CLUSTER_SHARDS));
                            changesPause.set(!validateOnly && (pauseIn(settings) != null || pauseIn(present) != null));
                            if (!validateOnly && change.apply(Map.of()).containsKey(BrokerConfig.RELEASE_PAUSED)) {
                                startupPause.end();
                            }
                            return settings;
                        }),
                        validateOnly)
                .thenCompose(stored -> changesPause.get()
                        ? copies.whenCopied(
                                IntStream.range(0, directory.layout().shardCount())
                                        .boxed()
                                        .toList())
                        : completedFuture(null));
    }

    private void checkShards(String node, @Nullable String before, @Nullable String after) {
        if (after == null || after.equals(before)) {
            return;
        }
        int present = directory.layout().shardCount();
        if (!node.equals(ALL_NODES)) {
            throw new InvalidRequestException(
                    BrokerConfig.CLUSTER_SHARDS + " belongs to the whole cluster. Set it without naming a node.");
        }
        if (shardsIn(after) < present) {
            throw new InvalidRequestException(
                    "The cluster has %d shards, and a shard cannot be removed. Give %s a value of at least that."
                            .formatted(present, BrokerConfig.CLUSTER_SHARDS));
        }
        if (shardsIn(after) > 1 && !cluster.isReplicated()) {
            throw new InvalidRequestException(
                    "This node is on its own, and only a cluster can have several shards. Start it with controller.quorum.voters.");
        }
        if (shardsIn(after) > 1
                && present == 1
                && cluster.members().stream().anyMatch(member -> member.maxFeatureLevel() < FeatureLevel.SHARDS)) {
            throw new InvalidRequestException(
                    "A second shard needs every node to be running, and to support feature level %d. 'tarry cluster status' shows which does not."
                            .formatted(FeatureLevel.SHARDS));
        }
        if (shardsIn(after) > present) {
            replicaLimit.checkShardCount(
                    shardsIn(after),
                    Math.max(
                            directory.layout().nodes().size(), cluster.members().size()));
        }
    }

    private void checkNode(String node) {
        if (!node.equals(ALL_NODES) && !node.equals(thisNode)) {
            throw new InvalidRequestException("This is node " + thisNode + ". Name it, or no node to mean all.");
        }
    }

    private void check(Map<String, String> settings, SettingLayers outcome) {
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

    private SettingLayers layersOf(Map<String, Map<String, String>> byNode) {
        return new SettingLayers(
                byNode.getOrDefault(thisNode, Map.of()), byNode.getOrDefault(ALL_NODES, Map.of()), config.given());
    }

    private final class Layout extends SettingsRowLayout {
        @Override
        public long heapBytes(String node, Map<String, String> settings) {
            return 0; // There are too few rows to count them in the budget.
        }

        @Override
        public void changed(String node, @Nullable Map<String, String> before, @Nullable Map<String, String> after) {
            // On a follower, this is what ends the startup pause when an administrator changes delay.release.paused.
            if ((node.equals(ALL_NODES) || node.equals(thisNode))
                    && !Objects.equals(pauseIn(before), pauseIn(after))
                    && !isFirstCopy.getAsBoolean()) {
                startupPause.endIfAfterStart(table.lastAppendTimeMs());
            }
            topicSettings.useDefaults(layersOf(table.rows()));
            onChange.run();
        }
    }
}
