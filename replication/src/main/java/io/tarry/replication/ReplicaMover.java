package io.tarry.replication;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.Voter;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.log.format.Frame;
import io.tarry.store.monitor.ThrottledLog;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On a shard's leader, finishes the moves that the {@link ReplicaAssignment} asks for. A new replica copies the log and asks to be added by itself.
 * Only then is the old one removed here, so a shard never has fewer copies than before. Owned by its own thread.
 */
final class ReplicaMover extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaMover.class);

    /** Each hand-over costs a recovery, so a leader that took over in a failure waits this long before it gives the lead back. */
    private static final long RETURN_LEAD_NS = TimeUnit.MINUTES.toNanos(5);

    /** A successor that is further behind than this would keep writes waiting while it catches up. */
    private static final long MAX_SUCCESSOR_LAG_BYTES = 64 << 20;

    private final ReplicaContext context;
    private final MemberChanges changes;
    private final Supplier<NodeReport> ownReport;
    private final Peers peers;
    private final Consumer<Voter> handOver;
    private final Clock clock;
    private final ThrottledLog failures;
    private CompletableFuture<?> removal = completedFuture(true);
    private long followedAtNs;

    ReplicaMover(
            ReplicaContext context,
            Supplier<NodeReport> ownReport,
            Peers peers,
            MemberChanges changes,
            Consumer<Voter> handOver,
            Clock clock) {
        this.ownReport = ownReport;
        this.peers = peers;
        this.context = context;
        this.changes = changes;
        this.handOver = handOver;
        this.clock = clock;
        failures = new ThrottledLog(LOG, clock::monotonicNs);
        followedAtNs = clock.monotonicNs();
    }

    @Override
    public long work() {
        NodeReport own = ownReport.get();
        ReplicaAssignment wanted = context.assignment().get().orElse(null);
        if (!own.leading()) {
            followedAtNs = clock.monotonicNs();
        } else if (wanted != null && removal.isDone() && own.members().containsAll(wanted.replicas())) {
            Voter self = context.config().self();
            Optional<Voter> surplus = own.members().stream()
                    .filter(member -> !member.equals(self) && !wanted.includes(member.id()))
                    .findFirst();
            if (surplus.isPresent()) {
                remove(surplus.get());
            } else if (!wanted.includes(self.id())) {
                handOverToFirstFit(wanted.replicas(), own);
            } else if (Frame.leaderEpoch(own.committed().term()) <= wanted.handOverThroughEpoch()
                    || clock.monotonicNs() - followedAtNs > RETURN_LEAD_NS) {
                handOverToFirstFit(wanted.replicas().subList(0, 1), own);
            }
        }
        return 2 * Peers.POLL_NS;
    }

    private void remove(Voter member) {
        removal = changes.remove(member.id()).whenComplete((done, failure) -> {
            if (failure != null) {
                failures.warn("Shard {} is still on node {}: {}", context.shard(), member.id(), failure.getMessage());
            }
        });
    }

    private void handOverToFirstFit(List<Voter> candidates, NodeReport own) {
        Map<Voter, NodeReport> others = peers.runningAmong(own.members());
        for (Voter candidate : candidates) {
            NodeReport report = others.get(candidate);
            if (report != null
                    && report.canLead()
                    && !report.endpoints().isEmpty()
                    && own.committed().position() - report.committed().position() <= MAX_SUCCESSOR_LAG_BYTES) {
                LOG.info("This node hands shard {} over to node {}.", context.shard(), candidate.id());
                handOver.accept(candidate);
                return;
            }
        }
    }
}
