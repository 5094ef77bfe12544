package io.tarry.replication;

import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.replication.net.Voter;
import io.tarry.replication.raft.ConfigurationHistory;
import io.tarry.replication.raft.VoteFile;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls the other nodes, and works out from their reports whether this node has caught up, has yet to be added, or has
 * been removed. Owned by its own thread.
 */
final class MembershipMonitor extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(MembershipMonitor.class);
    private static final long ADD_TIMEOUT_MS = 600_000;

    private static final int QUIET_REFUSALS = 50;

    private final ReplicaContext context;
    private final ClusterConfig config;
    private final Supplier<NodeReport> own;
    private final ConfigurationHistory configurations;
    private final Peers peers;
    private final MemberChanges changes;
    private final FollowerRetention followerRetention;
    private final VoteFile vote;
    private final Clock clock;
    private final CompletableFuture<Boolean> caughtUp = new CompletableFuture<>();
    private final CompletableFuture<Boolean> inSync = new CompletableFuture<>();
    private final CompletableFuture<CloseReason> closeReason;

    private List<Voter> knownMembers;
    private CompletableFuture<?> request = CompletableFuture.completedFuture(true);
    private final AtomicInteger refusals = new AtomicInteger();
    private volatile boolean longLeaderless;
    private long leaderSeenNs;
    private long leadersPosition = Long.MAX_VALUE;

    MembershipMonitor(
            ReplicaContext context,
            Supplier<NodeReport> own,
            ConfigurationHistory configurations,
            Peers peers,
            MemberChanges changes,
            FollowerRetention followerRetention,
            VoteFile vote,
            Clock clock,
            CompletableFuture<CloseReason> closeReason) {
        this.context = context;
        this.config = context.config();
        this.own = own;
        this.configurations = configurations;
        this.peers = peers;
        this.changes = changes;
        this.followerRetention = followerRetention;
        this.vote = vote;
        this.clock = clock;
        this.closeReason = closeReason;
        this.leaderSeenNs = clock.monotonicNs();
        this.knownMembers = configurations.committed();
    }

    /**
     * Completes when this node has caught up with the leader, or found that there is none. Any thread may call this.
     */
    CompletableFuture<?> caughtUp() {
        return caughtUp;
    }

    /** Like {@link #caughtUp}, but never completes without a leader. */
    CompletableFuture<?> inSync() {
        return inSync;
    }

    /** Returns whether this node has known no leader for longer than an election takes. Any thread may call this. */
    boolean isLongLeaderless() {
        return longLeaderless;
    }

    @Override
    public long work() throws IOException {
        NodeReport report = own.get();
        Map<Peer, NodeReport> reports = peers.reports();
        peers.poll(wanted(report, reports));
        updateFollowerRetention(report, reports);
        Optional<Map.Entry<Peer, NodeReport>> other = peers.leader();
        NodeReport leader =
                report.leading() ? report : other.map(Map.Entry::getValue).orElse(null);

        longLeaderless = leader == null && clock.monotonicNs() - leaderSeenNs > config.leaderlessTimeoutNs();
        if (longLeaderless) {
            caughtUp.complete(true);
        } else if (leader != null
                && leader.committed().term() >= report.committed().term()) {
            leaderSeenNs = clock.monotonicNs();
            if (report.leading()) {
                changes.raiseFeatureLevelIfAllSupportIt(report);
            }
            if (leader.members().contains(config.self())) {
                follow(report, leader);
            } else if (other.isPresent()) {
                askToJoin(other.get().getKey(), leader);
            }
        }
        return Peers.POLL_NS;
    }

    /**
     * Returns the nodes to poll. A node that has been away for long may know none of the current members, so without a
     * leader it also tries the nodes in its settings and all that the others name.
     */
    private List<Voter> wanted(NodeReport report, Map<Peer, NodeReport> reports) {
        Stream<Voter> reported = report.leading()
                ? changes.candidates().stream()
                : Stream.concat(
                        peers.leader().isEmpty() ? context.contacts().stream() : Stream.empty(),
                        reports.values().stream().flatMap(each -> each.members().stream()));
        return Stream.concat(configurations.currentAndPending().stream(), reported)
                .toList();
    }

    private void updateFollowerRetention(NodeReport report, Map<Peer, NodeReport> reports) {
        knownMembers.stream()
                .filter(member -> !report.members().contains(member))
                .forEach(member -> followerRetention.forget(member.id()));
        knownMembers = report.members();
        reports.forEach((peer, theirs) -> {
            if (theirs.isRunning()
                    && (report.members().contains(peer.member()) || changes.isCandidate(peer.member()))) {
                followerRetention.noteCommitted(
                        peer.member().id(),
                        theirs.committed().position(),
                        report.committed().position());
            }
        });
    }

    private void follow(NodeReport report, NodeReport leader) throws IOException {
        // The founder waits for a second member. If it served alone, it would acknowledge writes that only one disk
        // holds.
        if (vote.stage() == VoteFile.Stage.JOINING
                && (leader.members().size() > 1 || context.contacts().size() == 1)) {
            vote.setStage(VoteFile.Stage.MEMBER);
        }
        if (vote.stage() == VoteFile.Stage.MEMBER
                && report.committed().position()
                        >= Math.min(leadersPosition, leader.committed().position())) {
            caughtUp.complete(true);
            inSync.complete(true);
        }
        leadersPosition = leader.committed().position();
    }

    private void askToJoin(Peer leader, NodeReport leadersReport) throws IOException {
        Optional<Voter> sameId = leadersReport.members().stream()
                .filter(each -> each.id() == config.self().id())
                .findAny();
        if (sameId.isPresent()) {
            throw new IOException(
                    "The cluster knows this node as %s, and not as %s. Correct %s, or remove it and add it anew."
                            .formatted(sameId.get(), config.self(), ClusterConfig.VOTERS));
        }
        boolean hasOneShard = leadersReport.featureLevel() < FeatureLevel.SHARDS
                && context.assignment().get().isEmpty()
                && context.shard() == 0;
        if (hasOneShard && vote.stage() == VoteFile.Stage.MEMBER) {
            closeReason.complete(CloseReason.of(CloseReason.Kind.REMOVED));
        } else if (context.excludes(config.self().id())) {
            closeReason.complete(CloseReason.of(CloseReason.Kind.MOVED));
        } else if (request.isDone()) {
            request = leader.control()
                    .call(
                            RpcKind.ADD_MEMBER,
                            new Encoder().putString(config.self().toString()).toBuffer(),
                            ADD_TIMEOUT_MS)
                    .whenComplete((answer, failure) -> {
                        if (failure != null && refusals.incrementAndGet() == QUIET_REFUSALS) {
                            LOG.warn("This node has not been added yet, and keeps asking. {}", failure.getMessage());
                        }
                    });
        }
    }
}
