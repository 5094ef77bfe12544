package io.tarry.replication;

import static java.util.Objects.requireNonNull;

import io.tarry.replication.net.NodeIdentity;
import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.replication.net.ShardNetwork;
import io.tarry.replication.net.Voter;
import io.tarry.replication.raft.ConfigurationHistory;
import io.tarry.replication.raft.FrameAdmission;
import io.tarry.replication.raft.RaftEngine;
import io.tarry.replication.raft.VoteFile;
import io.tarry.store.Store;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Agent;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.env.Environment;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.repair.LogScrubber;
import io.tarry.store.repair.ScrubProgress;
import io.tarry.store.replica.Replica;
import io.tarry.store.replica.ReplicaFolder;
import io.tarry.store.write.Quorum;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a store as one replica of a shard, until {@link #closeReason} completes. Create it before the store starts, and
 * close it before the store closes. Thread-safe.
 */
public final class ClusterNode implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterNode.class);
    private static final long CHANGE_TIMEOUT_MS = 50_000;

    /** Frames that wait for a slow disk may take this part of the heap, in direct memory. */
    private static final int HEAP_PER_WAITING_FRAMES = 8;

    private final ReplicaContext context;
    private final ClusterConfig config;
    private final Store store;
    private final Environment env;
    private final ConfigurationHistory configurations = new ConfigurationHistory();
    private final FollowerRetention followerRetention;
    private final FrameAdmission admission;
    private final LogScrubber scrubber;
    private final HealthMonitor health;
    private final ShardNetwork network;
    private final Peers peers;
    private final AgentRunner.Pool logCopyThread;
    private final AgentRunner.Pool readThread;
    private final AgentRunner.Pool changeThread;
    private final RequestForwarder forwarder;
    private final CompletableFuture<CloseReason> closeReason = new CompletableFuture<>();

    private volatile @Nullable Running running;
    private volatile Map<String, String> endpoints = Map.of();

    private volatile long logBytes;
    private volatile BooleanSupplier isLongLeaderless = () -> false;
    private final List<AgentRunner.Running> agents = new ArrayList<>();

    private record Running(Replica replica, RaftEngine engine, MemberChanges changes) {}

    public ClusterNode(ReplicaContext context, Store store, ScrubProgress scrubProgress, Environment env) {
        this.context = context;
        this.config = context.config();
        this.store = store;
        this.env = env;
        followerRetention = new FollowerRetention(env.clock(), config.followerRetentionMs());
        network = context.network().forShard(context.shard(), store::clusterId);
        peers = context.newPeers(network, env.clock());
        logCopyThread = env.runner().pool("cluster-copy", 1);
        admission = new FrameAdmission(store.space(), env.heap().shardBytes() / HEAP_PER_WAITING_FRAMES);
        scrubber = new LogScrubber(
                store.log(),
                store::committedEnd,
                () -> PeerFrameSource.allOf(peers),
                scrubProgress,
                config.scrubRate(),
                env);
        health = new HealthMonitor(new Monitored(), config.electionTimeoutMs());
        readThread = env.runner().pool("cluster-reads", 1);
        changeThread = env.runner().pool("cluster-members", 1);
        forwarder = new RequestForwarder(peers, env.runner());
        store.addStateMachine(configurations);
    }

    /**
     * Starts the store and joins in elections and replication. The future completes when the node may serve clients,
     * which is when it has caught up with a leader or has found that there is none.
     */
    public synchronized CompletableFuture<?> start() throws IOException {

        Replica replica = recover();
        var engine = new RaftEngine(
                context.shard(),
                config.self(),
                store,
                store,
                replica,
                configurations,
                admission,
                peers,
                env.runner(),
                new EngineOwner());
        var changes = new MemberChanges(
                context, store, store, store::committedEnd, engine, configurations, peers, env.clock(), changeThread);
        running = new Running(replica, engine, changes);
        VoteFile vote = engine.load(env.disk());
        configurations.currentAndPending().stream()
                .filter(member -> member.id() != config.self().id())
                .forEach(member -> followerRetention.note(member.id(), 0));

        engine.start(vote, config.electionTimeoutMs());
        var services = new PeerCallHandler.Services(
                new PeerCallbacks(), forwarder, changes, store.log(), store::committedEnd, peers, readThread);
        network.serve(caller -> new PeerCallHandler(
                caller,
                engine.newSession(),
                new LogCopySender(
                        store,
                        store::copyLog,
                        logCopyThread,
                        position -> followerRetention.note(caller.nodeId(), position)),
                services));
        var membershipMonitor = new MembershipMonitor(
                context,
                this::report,
                configurations,
                peers,
                changes,
                followerRetention,
                vote,
                env.clock(),
                closeReason);
        isLongLeaderless = membershipMonitor::isLongLeaderless;
        agents.add(env.runner().start("cluster-health", health, store::fail));
        agents.add(env.runner()
                .start(
                        "cluster-moves",
                        new ReplicaMover(context, this::report, peers, changes, this::stepAside, env.clock()),
                        store::fail));
        agents.add(env.runner().start("cluster", membershipMonitor, store::fail));
        context.onReport().accept(Optional.of(this::report));
        agents.add(env.runner().start("scrubber", scrubber, store::fail));
        var unused = CompletableFuture.anyOf(membershipMonitor.inSync(), admission.firstShortage())
                .thenRunAsync(this::dropUnfinishedCopy, logCopyThread);
        return membershipMonitor.caughtUp();
    }

    /** Deletes what is left of an interrupted copy, once the node has caught up without it or needs its space. */
    private void dropUnfinishedCopy() {
        try {
            ReplicaFolder.dropCopy(env.disk(), store.folder());
            store.refreshFreeSpace();
        } catch (IOException e) {
            LOG.warn("Could not delete an unfinished copy of the log in {}: {}", store.folder(), e.getMessage());
        }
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
                                peers.poll(context.contacts());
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

    /** Tells the other nodes where clients reach this one, as {@code host:port} by the name of the listener. */
    public void advertise(Map<String, String> byListener) {
        endpoints = Map.copyOf(byListener);
    }

    public RequestForwarder forwarder() {
        return forwarder;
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
                ? running().changes().remove(nodeId)
                : forwarder.callLeader(
                        RpcKind.REMOVE_MEMBER, new Encoder().putInt(nodeId).toBuffer(), CHANGE_TIMEOUT_MS);
    }

    private NodeReport report() {
        return new NodeReport(
                ReplicaFolder.Content.MEMBER,
                store.isLeading(),
                running().replica().committed(),
                configurations.committed(),
                config.rack(),
                endpoints,
                config.maxFeatureLevel(),
                health.health(),
                health.canLead(),
                logBytes,
                store.featureLevel().current());
    }

    private long roomForLog() {
        return logBytes + store.space().freeBytes();
    }

    /** Stops advertising this node to clients before it closes, and passes on the lead if it has it. */
    public void handOver() {
        endpoints = Map.of();
        if (store.isLeading()) {
            handOverTo(LeadHandOver.bestOf(peers.runningAmong(configurations.committed())));
        }
    }

    private void stepAside(Voter successor) {
        handOverTo(Optional.of(successor));
        closeFor(CloseReason.Kind.DEPOSED);
    }

    private void handOverTo(Optional<Voter> successor) {
        new LeadHandOver(running().replica(), running().engine(), peers, env.clock(), config.electionTimeoutMs())
                .run(successor);
    }

    @Override
    public synchronized void close() {
        context.onReport().accept(Optional.empty());
        // The agents that may be handing over stop first, because that needs the other threads until it ends.
        agents.forEach(AgentRunner.Running::stop);
        agents.clear();
        Running last = running;
        if (last != null) {
            last.engine().close();
        }
        network.close();
        List.of(changeThread, logCopyThread, readThread).forEach(AgentRunner.Pool::stop);
        forwarder.stop();
        if (last != null) {
            Utils.closeQuietly(last.replica(), "the open segment");
        }
    }

    private void closeFor(CloseReason.Kind kind) {
        closeReason.complete(CloseReason.of(kind));
    }

    private final class EngineOwner implements RaftEngine.Owner {
        /** If the healthier nodes fail to elect one of themselves, a sick leader is better than none. */
        @Override
        public boolean abstains() {
            return health.othersAreBetter() && !isLongLeaderless.getAsBoolean();
        }

        @Override
        public void reopen() {
            closeFor(CloseReason.Kind.DEPOSED);
        }

        @Override
        public void fail(Throwable cause) {
            store.fail(cause);
        }
    }

    private final class Monitored implements HealthMonitor.Node {
        private final IntSupplier stalledPolls = store.newStallCounter();

        @Override
        public HealthMonitor.Vitals vitals() {
            logBytes = store.logBytes();
            return new HealthMonitor.Vitals(
                    store.isLeading(),
                    stalledPolls.getAsInt(),
                    !store.space().admits(WritePriority.PRODUCE),
                    admission.isDiskFull(),
                    scrubber.needsLogCopy(),
                    roomForLog());
        }

        @Override
        public Map<Voter, NodeReport> otherMembers() {
            return peers.runningAmong(configurations.committed());
        }

        @Override
        public int memberCount() {
            return configurations.committed().size();
        }

        @Override
        public void handOver(Voter successor) {
            stepAside(successor);
        }

        @Override
        public void abandonLead() {
            endpoints = Map.of();
            running().replica().abandonCommands();
            closeFor(CloseReason.Kind.STALLED);
            running().engine().shutDown();
        }

        @Override
        public void replaceLog() {
            closeFor(CloseReason.Kind.NEEDS_COPY);
        }
    }

    private final class PeerCallbacks implements PeerCallHandler.Callbacks {
        @Override
        public NodeReport report(NodeIdentity caller) {
            // A node that polls but cannot be polled is recovering its store, and will need the frames from its last
            // position.
            if (!caller.clusterId().isEmpty() && peers.reportOf(caller.nodeId()).isEmpty()) {
                followerRetention.renew(caller.nodeId());
            }
            return ClusterNode.this.report();
        }

        @Override
        public void behind(NodeIdentity caller, long missingIndex) {
            Map.Entry<Peer, NodeReport> leader = peers.reportOf(caller.nodeId()).orElse(null);
            if (leader == null || running().replica().committed().frameIndex() >= missingIndex) {
                return;
            }
            if (leader.getValue().bytesForCopy() > roomForLog()) {
                admission.noteDiskFull();
            } else if (closeReason.complete(new CloseReason(
                    CloseReason.Kind.BEHIND, Optional.of(leader.getKey().member())))) {
                LOG.info("Node {} has cleaned away frames that this node lacks.", caller.nodeId());
            }
        }
    }
}
