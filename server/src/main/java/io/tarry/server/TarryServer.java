package io.tarry.server;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.Broker;
import io.tarry.broker.access.AccessView;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.node.ShardHandle;
import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.share.ShareSessions;
import io.tarry.protocol.api.NodeApis;
import io.tarry.protocol.handler.ApiRegistry;
import io.tarry.protocol.listener.Listener;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.protocol.login.SecurityConfig;
import io.tarry.relay.config.RelayConfig;
import io.tarry.relay.status.RelayCounters;
import io.tarry.replication.CloseReason;
import io.tarry.replication.ClusterBootstrap;
import io.tarry.replication.ClusterConfig;
import io.tarry.server.http.HttpConfig;
import io.tarry.server.http.api.NodeServices;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.ops.TestClock;
import io.tarry.store.env.Environment;
import io.tarry.store.folder.StoreOpenException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * One running node: its listeners, its budgets and sessions, and the {@link Shard} that it serves. A cluster member
 * replaces the shard when it loses leadership, and keeps everything else. Several nodes can run in one JVM.
 */
public final class TarryServer implements AutoCloseable {
    private static final long SLOW_START_MS = 1000;

    private final Path dataDir;
    private final GroupsConfig groupsConfig;
    private final Optional<ClusterConfig> clusterConfig;
    private final Optional<RelayConfig> relayConfig;
    private final RelayCounters relayCounters = new RelayCounters();
    private final int maxFeatureLevel;
    private final NodeListeners listeners;
    private final NodeServices services;
    private final NodeResources resources;
    private final ShareSessions shareSessions;
    private final ShardHandle<Shard> handle = new ShardHandle<>();
    private @Nullable Shard shard;

    /** Null until the node first serves clients. */
    private volatile @Nullable AccessView access;

    /**
     * Reads the settings. It opens neither a port nor the data folder yet.
     *
     * @throws ConfigException if a setting is wrong
     */
    TarryServer(Map<String, String> settings, Environment env) {
        ServerConfig config = ServerConfig.of(settings);
        var brokerConfig = new BrokerConfig(settings, definitions());
        dataDir = config.dataDir();
        groupsConfig = new GroupsConfig(settings);
        clusterConfig = ClusterConfig.of(settings, brokerConfig.nodeId());
        maxFeatureLevel = ClusterConfig.maxFeatureLevel(settings);
        relayConfig = RelayConfig.of(settings);
        listeners = new NodeListeners(settings);
        resources = new NodeResources(brokerConfig, env, config.testClock() ? new TestClock(env.clock()) : env.clock());
        shareSessions = new ShareSessions(groupsConfig.maxShareSessions());
        services = new NodeServices(resources, listeners.traffic(), relayCounters, this::accessOrRefuse, handle);
    }

    private AccessView accessOrRefuse() {
        AccessView current = access;
        if (current == null) {
            throw HttpError.logNotOpen();
        }
        return current;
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

    /** Returns whether a failure to open the log is damage that a copy from another node would remove. */
    boolean canReplaceLogAfter(StartException failure) {
        return clusterConfig.filter(ClusterConfig::hasOtherVoters).isPresent()
                && failure.damage().isPresent();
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
            server.serve(server.openShard());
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

    /**
     * On a member of a cluster, waits until the data folder holds the cluster's log. Returns false if the node is told to stop
     * first.
     *
     * @param closed why the last shard was closed, if there has been one
     */
    boolean prepareFolder(Optional<CloseReason> closed, BooleanSupplier isStopping) throws StartException {
        try {
            return (clusterConfig.isEmpty()
                            || new ClusterBootstrap(clusterConfig.get(), dataDir, resources.env(), isStopping)
                                    .run(closed))
                    && !isStopping.getAsBoolean();
        } catch (IOException | StoreOpenException e) {
            throw new StartException(e);
        }
    }

    /** Opens and recovers the data folder. Call {@link #serve} once the shard has caught up. */
    Shard openShard() throws StartException {
        try {
            var opened = new Shard(
                    dataDir,
                    resources,
                    groupsConfig,
                    shareSessions,
                    clusterConfig,
                    relayConfig,
                    relayCounters,
                    listeners.traffic());
            shard = opened;
            // Bind early, so that a port that is in use is reported before the slow recovery. A cluster member binds
            // later, because it must not accept connections that it cannot serve yet.
            if (clusterConfig.isEmpty()) {
                listeners.bind();
            }
            opened.recover();
            return opened;
        } catch (StoreOpenException e) {
            throw new StartException(e);
        }
    }

    /** Starts routing requests to the shard. The first call also starts the listeners. */
    void serve(Shard opened) throws StartException {
        boolean isFirst = access == null;
        opened.raiseFeatureLevelIfAlone(maxFeatureLevel);
        opened.createFirstUser();
        access = opened.broker().access().view();
        handle.open(opened);
        if (isFirst) {
            listeners.serve(apisOf(opened), services);
        }
        opened.beginServing(listeners.bind(), listeners::answerForwardedHttp);
    }

    private ApiRegistry apisOf(Shard first) {
        String clusterId = first.broker().storeStatus().clusterId();
        int nodeId = resources.config().nodeId();
        return clusterConfig.isEmpty()
                ? NodeApis.ofSingleNode(clusterId, nodeId, first.apis())
                : NodeApis.ofMember(clusterId, nodeId, first.apis(), handle);
    }

    /** Closes the shard, if one is open, and leaves the listeners and their connections as they are. */
    void closeShard() {
        Shard closing = shard;
        shard = null;
        if (closing != null) {
            closing.handOver();
            handle.close(closing::endWaits, closing::close);
        }
    }

    /** Like {@link #closeShard()}. If closing will hang on the disk, clients are sent to other nodes at once. */
    void closeShard(CloseReason reason) {
        if (reason.kind() == CloseReason.Kind.STALLED) {
            handle.expectNoReopening();
        }
        closeShard();
    }

    /** The broker of a node that runs on its own. */
    Broker broker() {
        return requireNonNull(shard).broker();
    }

    /** The Kafka listeners, with the ports that they are actually bound to. */
    public List<Listener> listeners() {
        return listeners.listeners();
    }

    /** The port of the HTTP API, or empty if the API is off. */
    public OptionalInt httpPort() {
        return listeners.httpPort();
    }

    /**
     * Stops the node. It hands over leadership first, so that it can tell its clients about the new leader before it
     * closes their connections.
     */
    @Override
    public void close() {
        if (shard != null) {
            shard.handOver();
        }
        listeners.close();
        closeShard();
        resources.close();
    }
}
