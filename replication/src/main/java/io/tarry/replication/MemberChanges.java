package io.tarry.replication;

import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.Voter;
import io.tarry.replication.raft.ConfigurationHistory;
import io.tarry.replication.raft.RaftEngine;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.command.LeaderState;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.env.Clock;
import io.tarry.store.monitor.ThrottledLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Adds and removes members and raises the feature level, one change at a time, on the leader. Thread-safe. */
final class MemberChanges {
    private static final Logger LOG = LoggerFactory.getLogger(MemberChanges.class);
    private static final long CANDIDATE_NS = TimeUnit.SECONDS.toNanos(10);

    private static final long MAX_RAISE_SECONDS = 20;
    private static final long MAX_ROUND_NS = TimeUnit.SECONDS.toNanos(1);

    /**
     * A node that has asked to be added. It catches up in rounds, each to where the log ended when the round began.
     *
     * @param askedAtNs when it last asked
     */
    private record Candidate(long askedAtNs, long roundEnd, long roundStartNs) {}

    private final LeaderState leadership;
    private final WriteQueue writes;
    private final LongSupplier committedEnd;
    private final RaftEngine engine;
    private final ConfigurationHistory configurations;
    private final Peers peers;
    private final Clock clock;
    private final Executor thread;
    private final ReplicaContext context;
    private final Voter self;
    private final ThrottledLog failures;

    private final Map<Voter, Candidate> candidates = new ConcurrentHashMap<>();

    /** Owned by the caller of {@link #raiseFeatureLevelIfAllSupportIt}. */
    private CompletableFuture<?> raising = CompletableFuture.completedFuture(true);

    private volatile @Nullable Voter adding;

    MemberChanges(
            ReplicaContext context,
            LeaderState leadership,
            WriteQueue writes,
            LongSupplier committedEnd,
            RaftEngine engine,
            ConfigurationHistory configurations,
            Peers peers,
            Clock clock,
            Executor thread) {
        this.leadership = leadership;
        this.writes = writes;
        this.committedEnd = committedEnd;
        this.engine = engine;
        this.configurations = configurations;
        this.peers = peers;
        this.clock = clock;
        this.thread = thread;
        this.context = context;
        this.self = context.config().self();
        this.failures = new ThrottledLog(LOG, clock::monotonicNs);
    }

    /** Returns the nodes that have recently asked to be added. The leader has to connect to each before it can add it. */
    Collection<Voter> candidates() {
        candidates.forEach((node, candidate) -> {
            if (clock.monotonicNs() - candidate.askedAtNs() > CANDIDATE_NS
                    && !node.equals(adding)
                    && candidates.remove(node, candidate)) {
                thread.execute(() -> {
                    if (!configurations.currentAndPending().contains(node)) {
                        engine.replicateTo(node, /* wanted= */ false);
                    }
                });
            }
        });
        return candidates.keySet();
    }

    boolean isCandidate(Voter node) {
        return candidates.containsKey(node);
    }

    /** Throws unless a node may copy the log and be added. With several shards, only their layout decides that. */
    void checkAssigned(int nodeId) throws IOException {
        boolean isAssigned = context.assignment()
                .get()
                .map(wanted -> wanted.includes(nodeId))
                .orElse(context.shard() == 0);
        if (!isAssigned && configurations.currentAndPending().stream().noneMatch(member -> member.id() == nodeId)) {
            throw new IOException("shard " + context.shard() + " is not assigned to node " + nodeId);
        }
    }

    CompletableFuture<ByteBuffer> add(Voter newcomer) throws IOException {
        checkAssigned(newcomer.id());
        if (candidates.size() < ClusterConfig.MAX_MEMBERS || candidates.containsKey(newcomer)) {
            long nowNs = clock.monotonicNs();
            candidates.merge(
                    newcomer,
                    new Candidate(nowNs, committedEnd.getAsLong(), nowNs),
                    (known, first) -> new Candidate(nowNs, known.roundEnd(), known.roundStartNs()));
        }
        return change(members -> {
            Peer peer = peers.find(newcomer);
            if (members.contains(newcomer)) {
                return members;
            }
            if (members.stream()
                    .anyMatch(
                            each -> each.id() == newcomer.id() || each.address().equals(newcomer.address()))) {
                throw new IOException(
                        "A member has that id or that address. Remove it first, with 'tarry cluster remove'.");
            }
            if (members.size() >= ClusterConfig.MAX_MEMBERS
                    && context.assignment().get().isEmpty()) {
                throw new IOException(
                        "A cluster has at most " + ClusterConfig.MAX_MEMBERS + " nodes, unless it has several shards.");
            }
            NodeReport report = peer == null || !peer.isUp() ? null : peer.report();
            if (report == null) {
                throw new IOException("The leader cannot reach " + newcomer + " yet.");
            }
            int level = leadership.featureLevel().current();
            if (report.maxFeatureLevel() < level) {
                throw new IOException(
                        "The cluster is at feature level %d, and this node supports only %d. Upgrade it, or remove its feature.level.max."
                                .formatted(level, report.maxFeatureLevel()));
            }
            engine.replicateTo(newcomer, /* wanted= */ true);
            if (!hasCaughtUp(newcomer, report)) {
                throw new IOException("It is still catching up with the leader.");
            }
            // The engine must start a replicator of its own. It never notices that one which is already idle has caught
            // up.
            engine.replicateTo(newcomer, /* wanted= */ false);
            adding = newcomer;
            return Stream.concat(members.stream(), Stream.of(newcomer)).sorted().toList();
        });
    }

    /**
     * Returns whether the node has just finished a short round. Writes pause while a node is added, and go on only when it has
     * the whole log. So the pause is no longer than such a round.
     */
    private boolean hasCaughtUp(Voter node, NodeReport report) {
        Candidate candidate = candidates.get(node);
        if (candidate == null || report.committed().position() < candidate.roundEnd()) {
            return false;
        }
        long nowNs = clock.monotonicNs();
        candidates.put(node, new Candidate(nowNs, committedEnd.getAsLong(), nowNs));
        return nowNs - candidate.roundStartNs() < MAX_ROUND_NS;
    }

    /** Raises the level to the highest that every member allows. A member that is unreachable holds it back. Other shards copy the level from shard 0. */
    void raiseFeatureLevelIfAllSupportIt(NodeReport own) {
        if (context.shard() == 0
                && raising.isDone()
                && commonFeatureLevel(own) > leadership.featureLevel().current()) {
            // On the thread of the changes, so that no node with a lower level is added meanwhile.
            raising = change(members -> {
                int level = commonFeatureLevel(own);
                try {
                    if (level > leadership.featureLevel().current()) {
                        leadership.featureLevel().raiseTo(level, writes).get(MAX_RAISE_SECONDS, TimeUnit.SECONDS);
                        LOG.info("Every member supports feature level {}, so the cluster now uses it.", level);
                    }
                } catch (ExecutionException | TimeoutException e) {
                    failures.warn("The feature level has not risen yet: {}", e.getMessage());
                }
                return members;
            });
        }
    }

    private int commonFeatureLevel(NodeReport own) {
        int level = Math.min(own.maxFeatureLevel(), FeatureLevel.WITH_ONE_SHARD);
        for (Voter member : configurations.currentAndPending()) {
            Peer peer = peers.find(member);
            NodeReport report = peer == null ? null : peer.report();
            if (!member.equals(self)) {
                level = Math.min(level, report == null ? FeatureLevel.INITIAL : report.maxFeatureLevel());
            }
        }
        return level;
    }

    CompletableFuture<ByteBuffer> remove(int nodeId) {
        return change(members -> {
            List<Voter> rest =
                    members.stream().filter(each -> each.id() != nodeId).toList();
            if (rest.size() == members.size()) {
                throw new IOException(
                        "Node " + nodeId + " is not a member. 'tarry cluster status' lists those that are.");
            }
            long running = rest.stream()
                    .filter(each -> each.equals(self) || isRunning(each))
                    .count();
            if (running <= rest.size() / 2) {
                throw new IOException("Without node " + nodeId
                        + ", no majority would be running. Start the others, or remove those first.");
            }
            return rest;
        });
    }

    private boolean isRunning(Voter member) {
        Peer peer = peers.find(member);
        NodeReport report = peer == null ? null : peer.report();
        return report != null && report.isRunning();
    }

    private interface Change {
        List<Voter> apply(List<Voter> members) throws IOException, InterruptedException;
    }

    private CompletableFuture<ByteBuffer> change(Change change) {
        var done = new CompletableFuture<ByteBuffer>();
        thread.execute(() -> {
            try {
                if (!leadership.isLeading()) {
                    throw new IOException("The leader has changed. Try again.");
                }
                List<Voter> before = configurations.committed();
                List<Voter> after = change.apply(before);
                if (!after.equals(before)) {
                    engine.changeMembers(after);
                    LOG.info("The members are now {}.", after);
                }
                done.complete(ByteBuffer.allocate(0));
            } catch (IOException | RuntimeException e) {
                done.completeExceptionally(e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                done.completeExceptionally(e);
            } finally {
                adding = null;
            }
        });
        return done;
    }
}
