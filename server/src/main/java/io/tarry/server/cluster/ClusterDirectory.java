package io.tarry.server.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.replication.ClusterConfig;
import io.tarry.replication.ReplicaAssignment;
import io.tarry.replication.ReplicaContext;
import io.tarry.replication.net.ClusterNetwork;
import io.tarry.replication.net.HostReport;
import io.tarry.replication.net.NodeLinks;
import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.Voter;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Agent;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** A cluster node's {@link ShardDirectory}. It owns the cluster port, and the links over which the nodes exchange their reports. Thread-safe. */
public final class ClusterDirectory implements ShardDirectory, AutoCloseable {
    /** The state is worked out at most this often, however many requests ask for it. */
    private static final long STATE_MAX_AGE_NS = TimeUnit.MILLISECONDS.toNanos(10);

    /** The first caller has a time-out of its own. This one only keeps an unanswered call from being remembered for ever. */
    private static final long PASSED_ON_TIMEOUT_MS = 60_000;

    private final ClusterConfig config;
    private final Clock clock;
    private final AgentRunner runner;
    private final LocalCalls localCalls;
    private final Supplier<Map<String, String>> endpoints;
    private final ClusterNetwork network;
    private final NodeLinks links;
    private final Map<Integer, Supplier<NodeReport>> localReplicas = new ConcurrentHashMap<>();
    private final AtomicReference<ShardLayout> layout = new AtomicReference<>(ShardLayout.ONE_SHARD);
    private volatile String clusterId;
    private volatile @Nullable ClusterState state;
    private volatile long leaderSeenNs;
    private volatile AgentRunner.Running polling = () -> {};

    /**
     * Binds the cluster port.
     *
     * @param clusterId that of the node's data, or empty if it has none
     * @param endpoints gives where clients reach this node, or nothing while it serves none
     */
    public ClusterDirectory(
            ClusterConfig config,
            String clusterId,
            Environment env,
            LocalCalls localCalls,
            Supplier<Map<String, String>> endpoints)
            throws IOException {
        this.config = config;
        this.clusterId = clusterId;
        this.clock = env.clock();
        this.runner = env.runner();
        this.localCalls = localCalls;
        this.endpoints = endpoints;
        leaderSeenNs = clock.monotonicNs();
        network = config.openNetwork(env.runner());
        links = new NodeLinks(
                network.forShard(ClusterNetwork.WHOLE_NODE, this::clusterId),
                new ThisHost(),
                clock,
                config.electionTimeoutMs());
    }

    public ClusterConfig config() {
        return config;
    }

    /** Returns the empty string while the node has no data and has not heard from its cluster. */
    public String clusterId() {
        return clusterId;
    }

    public synchronized void noteClusterId(String id) {
        if (clusterId.isEmpty()) {
            clusterId = id;
        }
    }

    /** Returns what the replication of one shard needs to know of this node. */
    public ReplicaContext contextOf(int shard) {
        return new ReplicaContext(
                shard,
                config,
                network,
                () -> assignmentOf(shard),
                report -> localReplicas.compute(shard, (same, old) -> report.orElse(null)));
    }

    private Optional<ReplicaAssignment> assignmentOf(int shard) {
        ShardLayout known = layout();
        if (!known.isAssigned() || shard >= known.shardCount()) {
            return Optional.empty();
        }
        ShardLayout.Assignment wanted = known.shards().get(shard);
        return Optional.of(new ReplicaAssignment(
                ClusterState.votersOf(known, shard), wanted.founderId(), wanted.handOverThroughEpoch()));
    }

    /**
     * Polls the other nodes from now on, until this is closed.
     *
     * @param followsFirstShard whether this node is a member of shard 0, and knows its leader. It will then hear of a second shard through its
     *     log, and until then polls nobody.
     */
    public void startPolling(BooleanSupplier followsFirstShard, Consumer<Throwable> onFailure) {
        polling = runner.start(
                "node-links",
                new Agent() {
                    @Override
                    public long work() {
                        poll(followsFirstShard);
                        return Peers.POLL_NS;
                    }
                },
                onFailure);
    }

    private void poll(BooleanSupplier followsFirstShard) {
        ShardLayout known = layout();
        if (!known.isSharded() && followsFirstShard.getAsBoolean()) {
            links.poll(List.of());
            leaderSeenNs = clock.monotonicNs();
            return;
        }
        // The nodes in the settings lead back to the cluster if none of those in an old layout answers.
        Stream<Voter> seeds = known.nodes().stream()
                        .anyMatch(node -> node.id() != config.self().id()
                                && runningNodes().containsKey(node.id()))
                ? Stream.empty()
                : config.voters().stream()
                        .filter(voter -> known.node(voter.id()).isEmpty());
        links.poll(Stream.concat(known.nodes().stream().map(ClusterState::toVoter), seeds)
                .toList());
        if (!known.isSharded() || state().hasAnyLeader()) {
            leaderSeenNs = clock.monotonicNs();
        }
    }

    /** Returns whether this node has seen no leader of any shard for longer than an election takes. */
    boolean isIsolated() {
        return clock.monotonicNs() - leaderSeenNs > config.leaderlessTimeoutNs()
                || (layout().nodes().size() > 1 && runningNodes().size() == 1 && !state().hasAnyLeader());
    }

    @Override
    public ShardLayout layout() {
        return requireNonNull(layout.get());
    }

    @Override
    public void layoutCommitted(ShardLayout committed) {
        layout.updateAndGet(known -> committed.version() > known.version() ? committed : known);
    }

    private ClusterState state() {
        ClusterState last = state;
        long nowNs = clock.monotonicNs();
        if (last == null
                || nowNs - last.takenAtNs() > STATE_MAX_AGE_NS
                || last.layout().version() != layout().version()) {
            var reports = new HashMap<>(links.reports());
            reports.put(config.self().id(), ownReport());
            last = new ClusterState(layout(), reports, nowNs);
            state = last;
        }
        return last;
    }

    private HostReport ownReport() {
        var replicas = new HashMap<Integer, NodeReport>();
        localReplicas.forEach((shard, report) -> replicas.put(shard, report.get()));
        return new HostReport(clusterId, config.rack(), endpoints.get(), config.maxFeatureLevel(), replicas);
    }

    @Override
    public Map<Integer, RunningNode> runningNodes() {
        return state().runningNodes();
    }

    @Override
    public List<ClusterMember> replicasOf(int shard) {
        return state().replicasOf(shard);
    }

    @Override
    public long logBytesOf(int shard) {
        return state().logBytesOf(shard);
    }

    /** If this node cannot reach the leader, the call goes through one that can. So one broken link between two nodes holds up no transaction. */
    @Override
    public CompletableFuture<ByteBuffer> call(int shard, ShardCall call, ByteBuffer body, long timeoutMs) {
        return callLeader(shard, call, body, timeoutMs, links::nextHopTo);
    }

    private CompletableFuture<ByteBuffer> callLeader(
            int shard, ShardCall call, ByteBuffer body, long timeoutMs, IntUnaryOperator nextHop) {
        Optional<ClusterMember> leader = leaderOf(shard);
        if (leader.isEmpty()) {
            return failedFuture(Errors.LEADER_NOT_AVAILABLE.exception("Shard " + shard
                    + " has no leader. Start a majority of its nodes, which 'tarry cluster status' lists."));
        }
        int leaderId = leader.get().id();
        if (leaderId == config.self().id()) {
            return localCalls.answer(shard, call, body.duplicate());
        }
        int nodeId = nextHop.applyAsInt(leaderId);
        return ShardCallTransport.send(links, nodeId, /* passesOn= */ nodeId != leaderId, shard, call, body, timeoutMs);
    }

    /** Every shard must have been closed. */
    @Override
    public void close() {
        polling.stop();
        links.close();
        network.close();
    }

    private final class ThisHost implements NodeLinks.Host {
        @Override
        public HostReport report() {
            return ownReport();
        }

        @Override
        public long layoutVersion() {
            return layout().version();
        }

        @Override
        public ByteBuffer encodedLayout() {
            return layout().write(new Encoder()).toBuffer();
        }

        @Override
        public void layoutReceived(String sendersClusterId, ByteBuffer encoded) {
            noteClusterId(sendersClusterId);
            if (!sendersClusterId.isEmpty() && sendersClusterId.equals(clusterId)) {
                layoutCommitted(ShardLayout.read(new Decoder(encoded)));
            }
        }

        @Override
        public CompletableFuture<ByteBuffer> answer(ByteBuffer call) {
            return ShardCallTransport.answer(
                    call,
                    localCalls,
                    (shard, passed, body) ->
                            callLeader(shard, passed, body, PASSED_ON_TIMEOUT_MS, IntUnaryOperator.identity()));
        }
    }
}
