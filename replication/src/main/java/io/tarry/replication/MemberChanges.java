package io.tarry.replication;

import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.Voter;
import io.tarry.replication.raft.ConfigurationHistory;
import io.tarry.replication.raft.RaftEngine;
import io.tarry.store.command.LeaderState;
import io.tarry.store.env.Clock;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Adds and removes members, one at a time, on the leader. Thread-safe. */
final class MemberChanges {
    private static final Logger LOG = LoggerFactory.getLogger(MemberChanges.class);
    private static final long CANDIDATE_NS = TimeUnit.SECONDS.toNanos(10);

    private final LeaderState leadership;
    private final RaftEngine engine;
    private final ConfigurationHistory configurations;
    private final Peers peers;
    private final Clock clock;
    private final Executor thread;

    /** The time at which each node last asked to be added. */
    private final Map<Voter, Long> candidates = new ConcurrentHashMap<>();

    private volatile @Nullable Voter adding;

    MemberChanges(
            LeaderState leadership,
            RaftEngine engine,
            ConfigurationHistory configurations,
            Peers peers,
            Clock clock,
            Executor thread) {
        this.leadership = leadership;
        this.engine = engine;
        this.configurations = configurations;
        this.peers = peers;
        this.clock = clock;
        this.thread = thread;
    }

    /** Returns the nodes that have asked to be added. The leader has to connect to each before it can add it. */
    Collection<Voter> candidates() {
        candidates
                .entrySet()
                .removeIf(each -> clock.monotonicNs() - each.getValue() > CANDIDATE_NS
                        && !each.getKey().equals(adding));
        return candidates.keySet();
    }

    CompletableFuture<ByteBuffer> add(Voter newcomer) {
        if (candidates.size() < ClusterConfig.MAX_MEMBERS || candidates.containsKey(newcomer)) {
            candidates.put(newcomer, clock.monotonicNs());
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
            if (members.size() >= ClusterConfig.MAX_MEMBERS) {
                throw new IOException("A cluster has at most " + ClusterConfig.MAX_MEMBERS + " nodes.");
            }
            if (peer == null || peer.report() == null || !peer.isUp()) {
                throw new IOException("The leader cannot reach " + newcomer + " yet.");
            }
            adding = newcomer;
            return Stream.concat(members.stream(), Stream.of(newcomer)).sorted().toList();
        });
    }

    CompletableFuture<ByteBuffer> remove(int nodeId, Voter self) {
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
        return report != null && !report.members().isEmpty();
    }

    private interface Change {
        List<Voter> apply(List<Voter> members) throws IOException;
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
