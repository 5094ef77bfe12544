package io.tarry.server;

import io.tarry.broker.Broker;
import io.tarry.broker.ShardContext;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.node.NodeShards;
import io.tarry.coordinator.group.GroupServices;
import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.share.ShareSessions;
import io.tarry.protocol.KafkaServer;
import io.tarry.protocol.api.ShardApis;
import io.tarry.protocol.connection.TrafficCounters;
import io.tarry.relay.Relay;
import io.tarry.relay.config.RelayConfig;
import io.tarry.relay.status.RelayCounters;
import io.tarry.replication.CloseReason;
import io.tarry.replication.ClusterNode;
import io.tarry.server.backup.BackupSessions;
import io.tarry.server.cluster.ClusterDirectory;
import io.tarry.server.cluster.ReplicatedCluster;
import io.tarry.server.http.api.ShardRoutes;
import io.tarry.server.http.api.ShardServices;
import io.tarry.server.ops.LoggerLevels;
import io.tarry.server.ops.PauseWarning;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.env.Environment;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One log and everything that is built on it: the broker, the groups, the relay, the cluster membership, and their request
 * handlers.
 *
 * <p>A shard becomes leader at most once. A leader's uncommitted entries have already changed its in-memory state, so a
 * node that loses leadership closes its shard and opens a new one, by the same recovery that every start uses.
 */
final class Shard implements ShardApis.Source, ShardRoutes.Source {
    private static final Logger LOG = LoggerFactory.getLogger(Shard.class);

    private final Broker broker;
    private final GroupServices groups;
    private final @Nullable ReplicatedCluster cluster;
    private final @Nullable Relay relay;
    private final BackupSessions backups;
    private final ShardApis apis;
    private final ShardRoutes routes;

    /**
     * What all shards of a node share.
     *
     * @param shardsAtStart how many shards had data in the node's folder when it started
     */
    record Shared(
            NodeResources node,
            GroupsConfig groupsConfig,
            ShareSessions shareSessions,
            Optional<RelayConfig> relayConfig,
            RelayCounters relayCounters,
            TrafficCounters traffic,
            NodeShards<Shard> shards,
            int shardsAtStart) {
        <T> @Nullable T partOf(int number, Function<Shard, T> part) {
            Shard shard = shards.peek(number);
            return shard == null ? null : part.apply(shard);
        }
    }

    /** Locks the shard's folder. Call {@link #recover} next. The directory is null on a node that runs on its own. */
    Shard(int number, Path folder, Shared shared, @Nullable ClusterDirectory directory) {
        NodeResources node = shared.node();
        broker = directory == null ? new Broker(folder, node) : newReplica(number, folder, shared, directory);
        cluster = broker.cluster() instanceof ReplicatedCluster replicated ? replicated : null;
        groups = new GroupServices(
                broker,
                shared.groupsConfig(),
                shared.shareSessions(),
                other -> shared.partOf(other, shard -> shard.groups.sharePartitionManager()));
        relay = shared.relayConfig()
                .map(config -> new Relay(broker, config, shared.relayCounters()))
                .orElse(null);
        if (relay != null) {
            broker.store().addLeaderListener(relay);
        }
        apis = new ShardApis(
                broker, groups, List.of(new LoggerLevels(node.config().nodeId())));
        backups = new BackupSessions(broker);
        routes = new ShardRoutes(new ShardServices(
                broker, groups, relay, shared.relayCounters(), backups, shared.traffic(), node.delayClock()));
    }

    private static Broker newReplica(int number, Path folder, Shared shared, ClusterDirectory directory) {
        NodeResources node = shared.node();
        int replicas = Math.max(
                directory.layout().shardsOn(node.config().nodeId()).size(), Math.max(shared.shardsAtStart(), 1));
        return new Broker(
                folder,
                node,
                new ShardContext(number, directory, other -> shared.partOf(other, Shard::broker), replicas),
                store -> new ReplicatedCluster(
                        new ClusterNode(
                                directory.contextOf(number),
                                store,
                                node.scrubProgress(number),
                                node.env().sharedAmong(replicas)),
                        directory));
    }

    /** Recovers a data folder and closes it again, without serving, releasing or cleaning anything. */
    static void recoverOnly(Path folder) {
        // The operator's expiry setting is not known here, so use one under which no producer expires.
        var config = new BrokerConfig(Map.of("producer.id.expiration.ms", Integer.toString(Integer.MAX_VALUE)));
        try (var node = new NodeResources(config, Environment.system());
                var broker = new Broker(folder, node);
                var groups = new GroupServices(broker, new GroupsConfig(Map.of()), new ShareSessions(0))) {
            broker.store().start();
        }
    }

    /** Recovers the data, and joins the cluster if there is one. */
    void recover() {
        broker.start();
    }

    /** Completes when the shard has caught up with its cluster, and so may serve clients. */
    CompletableFuture<?> caughtUp() {
        return cluster == null ? CompletableFuture.completedFuture(null) : cluster.caughtUp();
    }

    /** Completes if an event in the cluster, such as a lost leadership, requires the shard to be closed. */
    CompletableFuture<CloseReason> closeReason() {
        return cluster == null ? new CompletableFuture<>() : cluster.node().closeReason();
    }

    /** Completes if the store fails. */
    CompletionStage<Throwable> failure() {
        return broker.failure();
    }

    /** Creates the first user that the settings name. On a follower, that is deferred until the node becomes leader. */
    void createFirstUser() {
        if (number() > 0) {
            return;
        }
        CompletableFuture<?> created = broker.access().users().createFirst(broker.leadership());
        if (broker.leadership().isLeading()) {
            created.handle((done, alreadyLogged) -> true).join();
        }
    }

    /** Raises the feature level of a node on its own. In a cluster the leader does that, once every member allows it. */
    void raiseFeatureLevelIfAlone(int allowedLevel) {
        int maxLevel = Math.min(allowedLevel, FeatureLevel.WITH_ONE_SHARD);
        FeatureLevel level = broker.leadership().featureLevel();
        if (cluster == null && level.current() < maxLevel) {
            level.raiseTo(maxLevel, broker.store())
                    .exceptionally(failure -> {
                        LOG.warn(
                                "The feature level stays at {} until the next start: {}",
                                level.current(),
                                failure.getMessage());
                        return null;
                    })
                    .join();
        }
    }

    /** Starts loading the groups in the background, and tells the other nodes that they can direct clients here. */
    void beginServing(KafkaServer kafka, Function<ByteBuffer, CompletableFuture<ByteBuffer>> forwardedHttp) {
        if (cluster != null) {
            cluster.node().forwarder().answerWith(kafka::answerForwarded, forwardedHttp::apply);
            cluster.node().advertise(kafka.advertised(cluster.node().self().host()));
        }
        groups.start();
        if (broker.settings().isReleasePaused()) {
            PauseWarning.log(broker);
        }
        if (relay != null) {
            relay.start();
        } else if (number() == 0
                && broker.topics().all().stream()
                        .anyMatch(topic -> topic.policy().relay() != null)) {
            LOG.warn(
                    "Some topics have the setting relay.topic, but the relay is off. Their records are kept until it forwards them. Set relay.bootstrap.servers, or remove that setting from the topics.");
        }
    }

    int number() {
        return broker.sharding().number();
    }

    /** Returns whether this node is one of the shard's members, and knows which of them leads. */
    boolean followsLeader() {
        List<ClusterMember> members = broker.cluster().members();
        return members.stream().anyMatch(ClusterMember::leads)
                && members.stream()
                        .anyMatch(member -> member.id() == broker.config().nodeId());
    }

    @Override
    public boolean isOneOfSeveral() {
        return broker.sharding().directory().isSharded();
    }

    Broker broker() {
        return broker;
    }

    @Override
    public ShardApis apis() {
        return apis;
    }

    @Override
    public ShardRoutes routes() {
        return routes;
    }

    /**
     * Stops the relay, and tells the other nodes to stop directing clients here. On the leader, it returns when another node has taken over
     * leadership, or that has failed.
     */
    void handOver() {
        if (relay != null) {
            relay.close();
        }
        if (cluster != null) {
            cluster.node().handOver();
        }
    }

    /**
     * The first step of closing. It completes the requests that are only waiting: long-polling fetches, and group
     * members that wait for a rebalance.
     */
    void endWaits() {
        broker.longPolls().endAllWaits();
        groups.close();
    }

    /** The second step of closing, which stops the threads and unmaps the files. */
    void close() {
        backups.close();
        if (cluster != null) {
            cluster.node().close();
        }
        broker.close();
    }
}
