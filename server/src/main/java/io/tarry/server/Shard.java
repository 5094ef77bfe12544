package io.tarry.server;

import io.tarry.broker.Broker;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.node.NodeResources;
import io.tarry.coordinator.group.GroupServices;
import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.share.ShareSessions;
import io.tarry.protocol.KafkaServer;
import io.tarry.protocol.api.ShardApis;
import io.tarry.protocol.connection.TrafficCounters;
import io.tarry.replication.CloseReason;
import io.tarry.replication.ClusterConfig;
import io.tarry.replication.ClusterNode;
import io.tarry.server.http.api.ShardRoutes;
import io.tarry.server.http.api.ShardServices;
import io.tarry.store.env.Environment;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * One log and all that is built on it: the broker, the groups, the membership in a cluster, and the handlers that serve
 * them.
 *
 * <p>A shard leads at most once. What a leader has appended and not committed lives on in its state, so a node that
 * loses the lead closes its shard and opens a new one, by the same recovery that every start uses.
 */
final class Shard implements ShardApis.Source, ShardRoutes.Source {
    private final Broker broker;
    private final GroupServices groups;
    private final @Nullable ReplicatedCluster cluster;
    private final ShardApis apis;
    private final ShardRoutes routes;

    /** Locks the data folder. {@link #recover} comes next. */
    Shard(
            Path folder,
            NodeResources node,
            GroupsConfig groupsConfig,
            ShareSessions shareSessions,
            Optional<ClusterConfig> clusterConfig,
            TrafficCounters traffic) {
        broker = clusterConfig
                .map(config -> new Broker(
                        folder, node, store -> new ReplicatedCluster(new ClusterNode(config, store, node.env()))))
                .orElseGet(() -> new Broker(folder, node));
        cluster = broker.cluster() instanceof ReplicatedCluster replicated ? replicated : null;
        groups = new GroupServices(broker, groupsConfig, shareSessions);
        apis = new ShardApis(broker, groups);
        routes = new ShardRoutes(new ShardServices(broker, groups, traffic, node.delayClock()));
    }

    /** Recovers a data folder and closes it again, without serving, releasing or cleaning anything. */
    static void recoverOnly(Path folder) {
        // The operator's settings are not known here, so no producer may expire.
        var config = new BrokerConfig(Map.of("producer.id.expiration.ms", Integer.toString(Integer.MAX_VALUE)));
        try (var node = new NodeResources(config, Environment.system());
                var broker = new Broker(folder, node);
                var groups = new GroupServices(broker, new GroupsConfig(Map.of()), new ShareSessions(0))) {
            broker.store().start();
        }
    }

    /** Recovers the data, and takes part in the cluster if there is one. */
    void recover() {
        broker.start();
    }

    /** Completes when the shard has caught up with its cluster, and so may serve clients. */
    CompletableFuture<?> caughtUp() {
        return cluster == null ? CompletableFuture.completedFuture(null) : cluster.caughtUp();
    }

    /** Completes if the shard has to be closed because of what has happened in its cluster. */
    CompletableFuture<CloseReason> closeReason() {
        return cluster == null ? new CompletableFuture<>() : cluster.node().closeReason();
    }

    /** Completes if the store cannot go on. */
    CompletionStage<Throwable> failure() {
        return broker.store().failure();
    }

    /** Creates the first user that the settings name. On a follower that is left until the node leads. */
    void createFirstUser() {
        CompletableFuture<?> created = broker.access().users().createFirst(broker.leadership());
        if (broker.leadership().isLeading()) {
            created.handle((done, alreadyLogged) -> true).join();
        }
    }

    /** Loads the groups in the background, and tells the other nodes that clients can be sent here. */
    void beginServing(KafkaServer kafka) {
        if (cluster != null) {
            cluster.node().serve(kafka.advertised(cluster.node().self().host()), kafka::answerForwarded);
        }
        groups.start();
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
     * Has the other nodes stop sending clients here. If this node leads, it returns when another one does, or none
     * would.
     */
    void handOver() {
        if (cluster != null) {
            cluster.node().handOver();
        }
    }

    /**
     * The first half of closing. It answers the requests that only wait: parked fetches, and members that wait for a
     * rebalance.
     */
    void endWaits() {
        broker.longPolls().endAllWaits();
        groups.close();
    }

    /** The second half of closing, which stops the threads and unmaps the files. */
    void close() {
        if (cluster != null) {
            cluster.node().close();
        }
        broker.close();
    }
}
