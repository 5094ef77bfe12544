package io.tarry.replication;

import io.tarry.replication.net.Card;
import io.tarry.replication.net.Member;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.raft.Engine;
import io.tarry.replication.raft.Lineups;
import io.tarry.store.LeaderState;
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
    private final Engine engine;
    private final Lineups lineups;
    private final Peers peers;
    private final Clock clock;
    private final Executor thread;

    /** When each node last asked to be added. */
    private final Map<Member, Long> candidates = new ConcurrentHashMap<>();

    private volatile @Nullable Member adding;

    MemberChanges(LeaderState leadership, Engine engine, Lineups lineups, Peers peers, Clock clock, Executor thread) {
        this.leadership = leadership;
        this.engine = engine;
        this.lineups = lineups;
        this.peers = peers;
        this.clock = clock;
        this.thread = thread;
    }

    /** The nodes that the leader must be able to reach before it adds them. */
    Collection<Member> candidates() {
        candidates
                .entrySet()
                .removeIf(each -> clock.monotonicNs() - each.getValue() > CANDIDATE_NS
                        && !each.getKey().equals(adding));
        return candidates.keySet();
    }

    CompletableFuture<ByteBuffer> add(Member newcomer) {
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
            if (peer == null || peer.card() == null || !peer.isUp()) {
                throw new IOException("The leader cannot reach " + newcomer + " yet.");
            }
            adding = newcomer;
            return Stream.concat(members.stream(), Stream.of(newcomer)).sorted().toList();
        });
    }

    CompletableFuture<ByteBuffer> remove(int nodeId, Member self) {
        return change(members -> {
            List<Member> rest =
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

    private boolean isRunning(Member member) {
        Peer peer = peers.find(member);
        Card card = peer == null ? null : peer.card();
        return card != null && !card.members().isEmpty();
    }

    private interface Change {
        List<Member> apply(List<Member> members) throws IOException;
    }

    private CompletableFuture<ByteBuffer> change(Change change) {
        var done = new CompletableFuture<ByteBuffer>();
        thread.execute(() -> {
            try {
                if (!leadership.isLeading()) {
                    throw new IOException("The leader has changed. Try again.");
                }
                List<Member> before = lineups.committed();
                List<Member> after = change.apply(before);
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
