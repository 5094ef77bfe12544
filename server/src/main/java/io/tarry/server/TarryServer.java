package io.tarry.server;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.Broker;
import io.tarry.broker.access.AccessView;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.node.NodeShards;
import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.share.ShareSessions;
import io.tarry.protocol.KafkaServer;
import io.tarry.protocol.api.NodeApis;
import io.tarry.protocol.listener.Listener;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.protocol.login.SecurityConfig;
import io.tarry.relay.config.RelayConfig;
import io.tarry.relay.status.RelayCounters;
import io.tarry.replication.CloseReason;
import io.tarry.replication.ClusterConfig;
import io.tarry.server.cluster.ClusterDirectory;
import io.tarry.server.http.HttpConfig;
import io.tarry.server.http.api.NodeServices;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.ops.TestClock;
import io.tarry.store.env.Disk;
import io.tarry.store.env.Environment;
import io.tarry.store.env.ShardLabel;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.StoreOpenException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * One running node: its listeners, its budgets and sessions, and the {@link Shard}s that it serves. A cluster member replaces a shard when it loses
 * that shard's leadership, and keeps everything else. Several nodes can run in one JVM.
 *
 * <p>Each shard is opened and closed by one thread at a time, and different shards by different threads.
 */
public final class TarryServer implements AutoCloseable {
    private static final long SLOW_START_MS = 1000;

    private final Path dataDir;
    private final Optional<ClusterConfig> clusterConfig;
    private final int maxFeatureLevel;
    private final NodeListeners listeners;
    private final NodeServices services;
    private final NodeResources resources;
    private final Shard.Shared shared;
    private final NodeShards<Shard> served =
            new NodeShards<>(shard -> shard.broker().sharding().metadataVersion());

    /** Unlike {@link #served}, this also has the shards that are still recovering or catching up. */
    private final Map<Integer, Shard> opened = new ConcurrentHashMap<>();

    private final List<Integer> shardsAtStart;
    private final IncomingCalls calls;

    /** Null on a node that runs on its own, and until {@link #openClusterPort}. */
    private volatile @Nullable ClusterDirectory directory;

    /** The users and ACLs that a shard had last. Null until the node first has any. */
    private volatile @Nullable AccessView access;

    /** Where clients reach a cluster's node. Empty until it first serves them, and once it is stopping. */
    private volatile Map<String, String> endpoints = Map.of();

    /** Guarded by this. */
    private boolean isListening;

    /**
     * Reads the settings. It opens neither a port nor a log yet.
     *
     * @throws ConfigException if a setting is wrong
     */
    TarryServer(Map<String, String> settings, Environment env) throws StartException {
        ServerConfig config = ServerConfig.of(settings);
        var brokerConfig = new BrokerConfig(settings, definitions());
        dataDir = config.dataDir();
        var groupsConfig = new GroupsConfig(settings);
        clusterConfig = ClusterConfig.of(settings, brokerConfig.nodeId());
        maxFeatureLevel = ClusterConfig.maxFeatureLevel(settings);
        checkShardSettings(brokerConfig.shardsAtStart());
        Optional<RelayConfig> relayConfig = RelayConfig.of(settings);
        shardsAtStart = findShards(env.disk());
        listeners = new NodeListeners(settings);
        resources = new NodeResources(brokerConfig, env, config.testClock() ? new TestClock(env.clock()) : env.clock());
        shared = new Shard.Shared(
                resources,
                groupsConfig,
                new ShareSessions(groupsConfig.maxShareSessions()),
                relayConfig,
                new RelayCounters(),
                listeners.traffic(),
                served,
                shardsAtStart.size());
        services =
                new NodeServices(resources, listeners.traffic(), shared.relayCounters(), this::accessOrRefuse, served);
        calls = new IncomingCalls(served, listeners, env.runner());
    }

    private void checkShardSettings(int shards) {
        if (shards > 1 && clusterConfig.isEmpty()) {
            throw new ConfigException(
                    BrokerConfig.CLUSTER_SHARDS,
                    shards,
                    "Only a cluster can have several shards. Remove it, or set " + ClusterConfig.VOTERS + ".");
        }
    }

    private List<Integer> findShards(Disk disk) throws StartException {
        try {
            List<Integer> found = DataFolder.shardsIn(disk, dataDir);
            if (clusterConfig.isEmpty() && found.stream().anyMatch(shard -> shard > 0)) {
                throw new StoreOpenException(
                        dataDir + " has several shards, which only a cluster can run. Start it with "
                                + ClusterConfig.VOTERS + ", which may name just this node.");
            }
            return found;
        } catch (IOException | StoreOpenException e) {
            throw new StartException(e);
        }
    }

    private AccessView accessOrRefuse() {
        refreshAccess();
        AccessView current = access;
        if (current == null) {
            throw HttpError.logNotOpen();
        }
        return current;
    }

    private void refreshAccess() {
        try (var visit = served.enterNewest()) {
            if (visit != null) {
                access = visit.shard().broker().access().view();
            }
        }
    }

    /**
     * Opens the HTTP port before the log, so that a liveness probe does not kill a node that is recovering or waiting for its
     * peers. A node on its own does so only if its start turns out to be slow, because that would delay a quick one.
     */
    void answerProbesWhileStarting() {
        if (clusterConfig.isPresent()) {
            listeners.serveHttpEarly(services);
        } else {
            CompletableFuture.delayedExecutor(SLOW_START_MS, TimeUnit.MILLISECONDS)
                    .execute(() -> listeners.serveHttpEarly(services));
        }
    }

    /** The definitions of all the settings that a server accepts. */
    public static List<ConfigDef> definitions() {
        return List.of(
                ServerConfig.definition(),
                TransportConfig.definition(),
                SecurityConfig.definition(),
                BrokerConfig.definition(),
                GroupsConfig.definition(),
                ClusterConfig.definition(),
                RelayConfig.definition(),
                HttpConfig.definition());
    }

    /**
     * Starts a standalone node, and returns when it is serving requests.
     *
     * @param settings the values that differ from the defaults
     * @throws ConfigException if a setting is wrong
     */
    public static TarryServer start(Map<String, String> settings) throws StartException {
        return start(settings, Environment.system());
    }

    static TarryServer start(Map<String, String> settings, Environment env) throws StartException {
        String voters = settings.getOrDefault(ClusterConfig.VOTERS, "");
        if (!voters.isBlank()) {
            throw new ConfigException(ClusterConfig.VOTERS, voters, "Only 'tarry serve' runs a cluster's node.");
        }
        var server = new TarryServer(settings, env);
        try {
            server.serve(server.openShard(0));
            return server;
        } catch (StartException | RuntimeException e) {
            server.close();
            throw e;
        }
    }

    /** Recovers a data folder and closes it again, without serving, releasing or cleaning anything. */
    public static void recover(Path dataDir) {
        Shard.recoverOnly(dataDir);
    }

    boolean isClusterNode() {
        return clusterConfig.isPresent();
    }

    /** Binds the cluster port of a cluster's node. */
    ClusterDirectory openClusterPort() throws StartException {
        try {
            String clusterId = shardsAtStart.isEmpty()
                    ? ""
                    : DataFolder.clusterIdOf(resources.env().disk(), folderOf(shardsAtStart.get(0)));
            var bound = new ClusterDirectory(
                    clusterConfig.orElseThrow(),
                    clusterId,
                    resources.env(),
                    calls,
                    () -> servesClients() ? endpoints : Map.of());
            directory = bound;
            return bound;
        } catch (IOException e) {
            throw new StartException(e);
        }
    }

    /** Returns whether a shard is open that has the metadata, without which no request can be checked. */
    boolean servesClients() {
        try (var visit = served.enterNewest()) {
            return visit != null;
        }
    }

    /** Returns whether clients can connect, and have their requests answered. */
    synchronized boolean isReady() {
        return isListening && servesClients();
    }

    /** The shards that had data in the node's folder when it started. */
    List<Integer> shardsAtStart() {
        return shardsAtStart;
    }

    Path folderOf(int shard) {
        return DataFolder.ofShard(dataDir, shard);
    }

    NodeResources resources() {
        return resources;
    }

    /** Returns a shard if it is being served. It may close at any moment. */
    @Nullable
    Shard served(int number) {
        return served.peek(number);
    }

    /** Opens and recovers a shard's folder. Call {@link #serve} once the shard has caught up. */
    Shard openShard(int number) throws StartException {
        try {
            var shard = new Shard(number, folderOf(number), shared, directory);
            opened.put(number, shard);
            if (directory == null) {
                // Bind early, so that a port that is in use is reported before the slow recovery.
                // A cluster member binds later, because it must not accept connections that it cannot serve yet.
                listeners.bind();
            } else {
                directory.noteClusterId(shard.broker().storeStatus().clusterId());
            }
            shard.recover();
            return shard;
        } catch (StoreOpenException e) {
            throw new StartException(e);
        }
    }

    /** Starts routing requests to a shard. The first call also starts the listeners. */
    void serve(Shard shard) throws StartException {
        shard.raiseFeatureLevelIfAlone(maxFeatureLevel);
        shard.createFirstUser();
        served.handleOf(shard.number()).open(shard);
        refreshAccess();
        ShardLabel.set(0); // The listeners' threads belong to no shard.
        KafkaServer kafka = listenOnce(shard);
        ShardLabel.set(shard.number());
        shard.beginServing(kafka, listeners::answerForwardedHttp);
    }

    private synchronized KafkaServer listenOnce(Shard first) throws StartException {
        KafkaServer kafka = listeners.bind();
        if (!isListening) {
            isListening = true;
            String clusterId = first.broker().storeStatus().clusterId();
            int nodeId = resources.config().nodeId();
            listeners.serve(
                    clusterConfig.isEmpty()
                            ? NodeApis.ofSingleNode(clusterId, nodeId, first.apis())
                            : NodeApis.ofMember(clusterId, nodeId, first.apis(), served),
                    services);
            clusterConfig.ifPresent(
                    config -> endpoints = kafka.advertised(config.self().host()));
        }
        return kafka;
    }

    /** Closes a shard, if it is open, and leaves the listeners and their connections as they are. */
    void closeShard(int number) {
        Shard closing = opened.remove(number);
        if (closing != null) {
            closing.handOver();
            refreshAccess();
            served.handleOf(number).close(closing::endWaits, closing::close);
        }
    }

    /** Like {@link #closeShard(int)}. If the shard will not be back soon, no request waits for it. */
    void closeShard(int number, CloseReason reason) {
        if (reason.kind() == CloseReason.Kind.STALLED || reason.kind() == CloseReason.Kind.MOVED) {
            served.handleOf(number).expectNoReopening();
        }
        closeShard(number);
    }

    /** The broker of a node that runs on its own. */
    Broker broker() {
        return requireNonNull(opened.get(0)).broker();
    }

    /** The Kafka listeners, with the ports that they are actually bound to. */
    public List<Listener> listeners() {
        return listeners.listeners();
    }

    /** The port of the HTTP API, or empty if the API is off. */
    public OptionalInt httpPort() {
        return listeners.httpPort();
    }

    /** Stops the node. It hands over leadership first, so that it can tell its clients about the new leaders before it closes their connections. */
    @Override
    public void close() {
        ClusterDirectory cluster = directory;
        forEachOpenShard(number -> requireNonNull(opened.get(number)).handOver());
        endpoints = Map.of();
        listeners.close();
        forEachOpenShard(this::closeShard);
        if (cluster != null) {
            cluster.close();
        }
        calls.stop();
        resources.close();
    }

    /** Runs an action on all shards at once, and returns when it has ended on each. */
    private void forEachOpenShard(IntConsumer action) {
        List<Integer> numbers = List.copyOf(opened.keySet());
        Executor threads = numbers.size() == 1 ? Runnable::run : task -> new Thread(task, "tarry-stop").start();
        CompletableFuture.allOf(numbers.stream()
                        .map(number -> CompletableFuture.runAsync(
                                ShardLabel.labelled(number, () -> action.accept(number)), threads))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
    }
}
