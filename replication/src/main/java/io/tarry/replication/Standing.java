package io.tarry.replication;

import io.tarry.replication.net.Card;
import io.tarry.replication.net.Kind;
import io.tarry.replication.net.Member;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.raft.Lineups;
import io.tarry.replication.raft.Vote;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a node in touch with the others, and works out from their cards where it stands: whether it has caught up, has yet
 * to be added, or has been removed. Owned by its thread.
 */
final class Standing extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Standing.class);
    private static final long ADD_TIMEOUT_MS = 600_000;

    /** After this many election time-outs with no leader, there is nobody to catch up with. */
    private static final int LEADERLESS_TIMEOUTS = 4;

    private static final int QUIET_REFUSALS = 50;

    private final ClusterConfig config;
    private final Supplier<Card> own;
    private final Lineups lineups;
    private final Peers peers;
    private final MemberChanges changes;
    private final Holds holds;
    private final Vote vote;
    private final Clock clock;
    private final CompletableFuture<Boolean> caughtUp = new CompletableFuture<>();
    private final CompletableFuture<Ending> ending;

    private List<Member> knownMembers;
    private CompletableFuture<?> request = CompletableFuture.completedFuture(true);
    private final AtomicInteger refusals = new AtomicInteger();
    private volatile boolean longLeaderless;
    private long leaderSeenNs;
    private long leadersPosition = Long.MAX_VALUE;

    Standing(
            ClusterConfig config,
            Supplier<Card> own,
            Lineups lineups,
            Peers peers,
            MemberChanges changes,
            Holds holds,
            Vote vote,
            Clock clock,
            CompletableFuture<Ending> ending) {
        this.config = config;
        this.own = own;
        this.lineups = lineups;
        this.peers = peers;
        this.changes = changes;
        this.holds = holds;
        this.vote = vote;
        this.clock = clock;
        this.ending = ending;
        this.leaderSeenNs = clock.monotonicNs();
        this.knownMembers = lineups.committed();
    }

    /** Any thread may call this. */
    CompletableFuture<?> caughtUp() {
        return caughtUp;
    }

    /** Whether it has known no leader for longer than an election takes. Any thread may call this. */
    boolean isLongLeaderless() {
        return longLeaderless;
    }

    @Override
    public long work() throws IOException {
        Card card = own.get();
        Map<Peer, Card> cards = peers.cards();
        peers.poll(wanted(card, cards));
        updateHolds(card, cards);
        Optional<Map.Entry<Peer, Card>> other = peers.leader();
        Card leader = card.leading() ? card : other.map(Map.Entry::getValue).orElse(null);
        long patienceNs = TimeUnit.MILLISECONDS.toNanos((long) LEADERLESS_TIMEOUTS * config.electionTimeoutMs());
        longLeaderless = leader == null && clock.monotonicNs() - leaderSeenNs > patienceNs;
        if (longLeaderless) {
            caughtUp.complete(true);
        } else if (leader != null
                && leader.committed().term() >= card.committed().term()) {
            leaderSeenNs = clock.monotonicNs();
            if (leader.members().contains(config.self())) {
                follow(card, leader);
            } else if (other.isPresent()) {
                knock(other.get().getKey(), leader);
            }
        }
        return Peers.POLL_NS;
    }

    /** A node that has been away may know none of today's members, except through those in its settings. */
    private List<Member> wanted(Card card, Map<Peer, Card> cards) {
        Stream<Member> hearsay = card.leading()
                ? changes.candidates().stream()
                : Stream.concat(
                        peers.leader().isEmpty() ? config.voters().stream() : Stream.empty(),
                        cards.values().stream().flatMap(each -> each.members().stream()));
        return Stream.concat(lineups.concerned().stream(), hearsay).toList();
    }

    private void updateHolds(Card card, Map<Peer, Card> cards) {
        knownMembers.stream()
                .filter(member -> !card.members().contains(member))
                .forEach(member -> holds.forget(member.id()));
        knownMembers = card.members();
        cards.forEach((peer, theirs) -> {
            if (card.members().contains(peer.member()) && !theirs.members().isEmpty()) {
                holds.note(peer.member().id(), theirs.committed().position());
            }
        });
    }

    private void follow(Card card, Card leader) throws IOException {
        // A founder that served alone would acknowledge with one disk.
        if (vote.stage() == Vote.Stage.JOINING
                && (leader.members().size() > 1 || config.voters().size() == 1)) {
            vote.reach(Vote.Stage.MEMBER);
        }
        if (vote.stage() == Vote.Stage.MEMBER
                && card.committed().position()
                        >= Math.min(leadersPosition, leader.committed().position())) {
            caughtUp.complete(true);
        }
        leadersPosition = leader.committed().position();
    }

    private void knock(Peer leader, Card leadersCard) throws IOException {
        Optional<Member> namesake = leadersCard.members().stream()
                .filter(each -> each.id() == config.self().id())
                .findAny();
        if (namesake.isPresent()) {
            throw new IOException(
                    "The cluster knows this node as %s, and not as %s. Correct %s, or remove it and add it anew."
                            .formatted(namesake.get(), config.self(), ClusterConfig.VOTERS));
        }
        if (vote.stage() == Vote.Stage.MEMBER) {
            ending.complete(Ending.of(Ending.Reason.REMOVED));
        } else if (request.isDone()) {
            request = leader.control()
                    .call(
                            Kind.ADD_MEMBER,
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
