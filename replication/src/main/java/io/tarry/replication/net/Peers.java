package io.tarry.replication.net;

import io.tarry.store.env.Clock;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The other nodes that this one keeps in touch with. Thread-safe. */
public final class Peers {
    /** How often to call {@link #poll}. */
    public static final long POLL_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private final int selfId;
    private final Network network;
    private final Clock clock;
    private final long freshMs;
    private final Map<Member, Peer> byMember = new ConcurrentHashMap<>();

    /** A card counts for {@code freshMs}. */
    public Peers(Network network, Clock clock, long freshMs) {
        this.selfId = network.identity().nodeId();
        this.network = network;
        this.clock = clock;
        this.freshMs = freshMs;
    }

    /** Keeps in touch with these nodes, and with no others. One thread calls this. */
    public void poll(Collection<Member> wanted) {
        for (Peer peer : all()) {
            if (!wanted.contains(peer.member())) {
                byMember.remove(peer.member());
                peer.close();
            }
        }
        wanted.stream()
                .filter(member -> member.id() != selfId)
                .distinct()
                .forEach(member -> byMember.computeIfAbsent(member, first -> new Peer(member, network, clock, freshMs))
                        .poll());
    }

    public Collection<Peer> all() {
        return byMember.values();
    }

    public @Nullable Peer find(Member member) {
        return byMember.get(member);
    }

    /** The cards of those that are in touch. */
    public Map<Peer, Card> cards() {
        var cards = new HashMap<Peer, Card>();
        for (Peer peer : all()) {
            Card card = peer.card();
            if (card != null) {
                cards.put(peer, card);
            }
        }
        return cards;
    }

    /** Of those that say they lead, the one with the latest term. */
    public Optional<Map.Entry<Peer, Card>> leader() {
        return cards().entrySet().stream()
                .filter(each -> each.getValue().leading())
                .max(Comparator.comparingLong(
                        each -> each.getValue().committed().term()));
    }
}
