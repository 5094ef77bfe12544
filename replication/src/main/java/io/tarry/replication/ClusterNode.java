package io.tarry.replication;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.tarry.replication.net.ClusterNetwork;
import io.tarry.replication.net.NodeIdentity;
import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.replication.net.RpcSession;
import io.tarry.replication.net.Voter;
import io.tarry.replication.raft.ConfigurationHistory;
import io.tarry.replication.raft.RaftEngine;
import io.tarry.replication.raft.VoteFile;
import io.tarry.store.Store;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Agent;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.env.Environment;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.replica.Replica;
import io.tarry.store.replica.ReplicaFolder;
import io.tarry.store.write.Quorum;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a store as a member of a cluster, until {@link #closeReason} completes. Create it before the store starts, and
 * close it before the store closes. Thread-safe.
 */
public final class ClusterNode implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterNode.class);
    private static final long CHANGE_TIMEOUT_MS = 50_000;
    private static final long STEP_NS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final int FORWARD_THREADS = 2;

    private final ClusterConfig config;
    private final Store store;
    private final Environment env;
    private final ConfigurationHistory configurations = new ConfigurationHistory();
    private final FollowerRetention followerRetention;
    private final ClusterNetwork network;
    private final Peers peers;
    private final AgentRunner.Pool logCopyThread;
    private final AgentRunner.Pool changeThread;
    private final AgentRunner.Pool forwardThreads;
    private final CompletableFuture<CloseReason> closeReason = new CompletableFuture<>();

    private volatile @Nullable Running running;
    private volatile Map<String, String> endpoints = Map.of();
    private volatile Function<ByteBuffer, CompletableFuture<ByteBuffer>> forwarded =
            request -> CompletableFuture.failedFuture(new IOException("it does not serve clients yet"));
    private volatile BooleanSupplier isLongLeaderless = () -> false;
    private AgentRunner.Running membershipMonitorThread = () -> {};

    private record Running(Replica replica, RaftEngine engine, MemberChanges changes) {}

    public ClusterNode(ClusterConfig config, Store store, Environment env) {
        this.config = config;
        this.store = store;
        this.env = env;
        followerRetention = new FollowerRetention(env.clock(), config.followerRetentionMs());
        network =
                new ClusterNetwork(new NodeIdentity(config.self().id(), store.clusterId()), config.tls(), env.runner());
        peers = new Peers(network, env.clock(), config.electionTimeoutMs());
        logCopyThread = env.runner().pool("cluster-copy", 1);
        changeThread = env.runner().pool("cluster-members", 1);
        forwardThreads = env.runner().pool("cluster-forward", FORWARD_THREADS);
        store.addStateMachine(configurations);
    }

    /**
     * Starts the store and joins in elections and replication. The future completes when the node may serve clients,
     * which is when it has caught up with a leader or has found that there is none.
     */
    public synchronized CompletableFuture<?> start() throws IOException {
        if (config.isOpenToAll()) {
            LOG.warn(
                    "Anyone who reaches {} can read and change all data. Set cluster.ssl.keystore.location, or fence the port.",
                    config.listensAs().address());
        }
        Replica replica = recover();
        var engine = new RaftEngine(
                config.self(),
                store,
                store,
                replica,
                configurations,
                peers,
                env.runner(),
                () -> closeReason.complete(CloseReason.of(CloseReason.Kind.DEPOSED)),
                store::fail);
        var changes = new MemberChanges(store, engine, configurations, peers, env.clock(), changeThread);
        running = new Running(replica, engine, changes);
        VoteFile vote = engine.load(env.disk());
        configurations.currentAndPending().stream()
                .filter(member -> member.id() != config.self().id())
                .forEach(member -> followerRetention.note(member.id(), 0));

        engine.start(vote, config.electionTimeoutMs());
        network.listen(config.listensAs().host(), config.listensAs().port(), Calls::new);
        var membershipMonitor = new MembershipMonitor(
                config,
                this::report,
                configurations,
                peers,
                changes,
                followerRetention,
                vote,
                env.clock(),
                closeReason);
        isLongLeaderless = membershipMonitor::isLongLeaderless;
        membershipMonitorThread = env.runner().start("cluster", membershipMonitor, store::fail);
        return membershipMonitor.caughtUp();
    }

    /**
     * Recovers the store, while polling the other nodes. Rebuilding the indexes of a copied log can take hours, and the
     * polls make the others retain the frames that are written meanwhile.
     */
    private Replica recover() {
        AgentRunner.Running polling = env.runner()
                .start(
                        "cluster",
                        new Agent() {
                            @Override
                            public long work() {
                                peers.poll(config.voters());
                                return Peers.POLL_NS;
                            }
                        },
                        store::fail);
        try {
            return store.startAsReplica(new Quorum() {
                @Override
                public void propose(LogMark frame) {
                    running().engine().propose(frame);
                }

                @Override
                public long retainedFrom() {
                    return followerRetention.retainedFrom();
                }

                @Override
                public CompletableFuture<List<Map<Long, ByteBuffer>>> copiesOf(List<Long> positions) {
                    return new EntryCopies(store.log(), store::committedEnd, peers).ask(positions);
                }
            });
        } finally {
            polling.stop();
        }
    }

    private Running running() {
        return requireNonNull(running, "The node has not started");
    }

    public Voter self() {
        return config.self();
    }

    /** Completes, on any thread, when the node and its store have to be closed. */
    public CompletableFuture<CloseReason> closeReason() {
        return closeReason;
    }

    /**
     * Tells the other nodes that this one serves clients.
     *
     * @param byListener where clients reach it, as {@code host:port} by the name of the listener
     * @param handler answers the requests that other nodes {@link #forward}. It runs on a thread that may block.
     */
    public void serve(Map<String, String> byListener, Function<ByteBuffer, CompletableFuture<ByteBuffer>> handler) {
        forwarded = handler;
        endpoints = Map.copyOf(byListener);
    }

    /**
     * Sends a request to the leader, which must be another node, and completes with its response. The future fails if
     * there is no leader.
     */
    public CompletableFuture<ByteBuffer> forward(ByteBuffer request, long timeoutMs) {
        return callLeader(RpcKind.FORWARD, request, timeoutMs);
    }

    /** Returns the status of each member, in order of id. */
    public List<NodeStatus> status() {
        var reports = new HashMap<Voter, NodeReport>();
        peers.reports().forEach((peer, report) -> reports.put(peer.member(), report));
        reports.put(config.self(), report());
        return NodeStatus.of(configurations.committed(), reports);
    }

    /**
     * Returns whether this node is cut off from its cluster: it does not lead, and it either reaches no other node or
     * has known no leader for a long time.
     */
    public boolean isIsolated() {
        return !store.isLeading() && (peers.reports().isEmpty() || isLongLeaderless.getAsBoolean());
    }

    /** Removes a member from the cluster. The future completes when the change has committed. */
    public CompletableFuture<?> remove(int nodeId) {
        return store.isLeading()
                ? running().changes().remove(nodeId, config.self())
                : callLeader(RpcKind.REMOVE_MEMBER, new Encoder().putInt(nodeId).toBuffer(), CHANGE_TIMEOUT_MS);
    }

    private CompletableFuture<ByteBuffer> callLeader(RpcKind kind, ByteBuffer body, long timeoutMs) {
        return peers.leader()
                .map(leader -> leader.getKey().control().call(kind, body, timeoutMs))
                .orElseGet(() -> CompletableFuture.failedFuture(
                        new IOException("The cluster has no leader. Start a majority of its nodes.")));
    }

    private NodeReport report() {
        return new NodeReport(
                ReplicaFolder.Content.MEMBER,
                store.isLeading(),
                running().replica().committed(),
                configurations.committed(),
                config.rack(),
                endpoints);
    }

    /**
     * Gives up the lead before a planned stop, if this node has it. It finishes the writes in progress, and returns
     * when another node leads or the attempt has timed out.
     */
    public void handOver() {
        endpoints = Map.of();
        if (!store.isLeading()) {
            return;
        }
        Replica replica = running().replica();
        CompletableFuture<?> resigned = replica.resign();
        await(() -> resigned.isDone() && replica.committed().equals(replica.end()));
        if (running().engine().transferLeadership()) {
            await(() -> peers.leader().isPresent());
        }
    }

    private void await(BooleanSupplier condition) {
        long deadlineNs = env.clock().monotonicNs() + TimeUnit.MILLISECONDS.toNanos(2L * config.electionTimeoutMs());
        while (!condition.getAsBoolean() && deadlineNs - env.clock().monotonicNs() > 0) {
            LockSupport.parkNanos(STEP_NS);
        }
    }

    @Override
    public synchronized void close() {
        membershipMonitorThread.stop();
        Running last = running;
        if (last != null) {
            last.engine().close();
        }
        network.close();
        List.of(changeThread, logCopyThread, forwardThreads).forEach(AgentRunner.Pool::stop);
        if (last != null) {
            Utils.closeQuietly(last.replica(), "the open segment");
        }
    }

    /** Answers the calls that another node makes on one connection. */
    private final class Calls implements RpcSession {
        private final NodeIdentity caller;
        private final RpcSession engine = running().engine().newSession();
        private final LogCopySender logCopySender;

        Calls(NodeIdentity caller) {
            this.caller = caller;
            this.logCopySender = new LogCopySender(
                    store,
                    store::copyLog,
                    logCopyThread,
                    position -> followerRetention.note(caller.nodeId(), position));
        }

        @Override
        public CompletableFuture<ByteBuffer> answer(RpcKind kind, ByteBuffer body) throws IOException {
            return switch (kind) {
                case REPORT -> {
                    if (!caller.clusterId().isEmpty()) {
                        followerRetention.renew(caller.nodeId());
                    }
                    yield CompletableFuture.completedFuture(report().encode());
                }
                case OPEN_LOG_COPY -> logCopySender.open(new Decoder(body));
                case READ_LOG_COPY -> logCopySender.read(new Decoder(body));
                default -> answerMember(kind, body);
            };
        }

        private CompletableFuture<ByteBuffer> answerMember(RpcKind kind, ByteBuffer body) throws IOException {
            if (caller.clusterId().isEmpty()) {
                throw new IOException("only a node with the cluster's log may ask for " + kind);
            }
            return switch (kind) {
                case BEHIND -> behind(new Decoder(body).getLong());
                case ADD_MEMBER -> running().changes().add(Voter.parse(new Decoder(body).getString()));
                case REMOVE_MEMBER -> running().changes().remove(new Decoder(body).getInt(), config.self());
                case READ_ENTRIES ->
                    CompletableFuture.supplyAsync(
                            () -> new EntryCopies(store.log(), store::committedEnd, peers).answer(new Decoder(body)),
                            logCopyThread);
                case FORWARD -> CompletableFuture.completedFuture(body).thenComposeAsync(forwarded, forwardThreads);
                default -> engine.answer(kind, body);
            };
        }

        private CompletableFuture<ByteBuffer> behind(long missingIndex) {
            Optional<Voter> source = peers.all().stream()
                    .map(Peer::member)
                    .filter(member -> member.id() == caller.nodeId())
                    .findAny();
            if (running().replica().committed().frameIndex() < missingIndex
                    && source.isPresent()
                    && closeReason.complete(new CloseReason(CloseReason.Kind.BEHIND, source))) {
                LOG.info("Node {} has cleaned away frames that this node lacks.", caller.nodeId());
            }
            return CompletableFuture.completedFuture(ByteBuffer.allocate(0));
        }

        @Override
        public void frame(ByteBuf body) throws IOException {
            engine.frame(body);
        }

        @Override
        public void closed() {
            engine.closed();
            logCopySender.close();
        }
    }
}
