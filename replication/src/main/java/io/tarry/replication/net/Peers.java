package io.tarry.replication.net;

import io.tarry.store.env.Clock;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The other replicas of a shard, which this one stays connected to and polls. Thread-safe. */
public final class Peers {
    /** How often to call {@link #poll}. */
    public static final long POLL_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private final int selfId;
    private final ShardNetwork network;
    private final BooleanSupplier logsOutages;
    private final Clock clock;
    private final long freshMs;
    private final Map<Voter, Peer> byMember = new ConcurrentHashMap<>();

    /** Creates an empty set of peers. A peer's report is out of date after {@code freshMs}. With several shards, {@link NodeLinks} logs the outages instead. */
    public Peers(ShardNetwork network, Clock clock, long freshMs, BooleanSupplier logsOutages) {
        this.logsOutages = logsOutages;
        this.selfId = network.identity().nodeId();
        this.network = network;
        this.clock = clock;
        this.freshMs = freshMs;
    }

    /** Polls these nodes, and closes the connections to all others. Only one thread may call this. */
    public void poll(Collection<Voter> wanted) {
        for (Peer peer : all()) {
            if (!wanted.contains(peer.member())) {
                byMember.remove(peer.member());
                peer.close();
            }
        }
        wanted.stream()
                .filter(member -> member.id() != selfId)
                .distinct()
                .forEach(member -> byMember.computeIfAbsent(
                                member, first -> new Peer(member, network, clock, freshMs, logsOutages))
                        .poll());
    }

    public Collection<Peer> all() {
        return byMember.values();
    }

    public @Nullable Peer find(Voter member) {
        return byMember.get(member);
    }

    /** Returns the current report of each peer that has one. */
    public Map<Peer, NodeReport> reports() {
        var reports = new HashMap<Peer, NodeReport>();
        for (Peer peer : all()) {
            NodeReport report = peer.report();
            if (report != null) {
                reports.put(peer, report);
            }
        }
        return reports;
    }

    /** Returns a peer and its current report, if it has one. */
    public Optional<Map.Entry<Peer, NodeReport>> reportOf(int nodeId) {
        return reports().entrySet().stream()
                .filter(each -> each.getKey().member().id() == nodeId)
                .findAny();
    }

    /** Returns the current report of each of these members whose store is running. This node is not among them. */
    public Map<Voter, NodeReport> runningAmong(Collection<Voter> members) {
        var running = new HashMap<Voter, NodeReport>();
        reports().forEach((peer, report) -> {
            if (report.isRunning() && members.contains(peer.member())) {
                running.put(peer.member(), report);
            }
        });
        return running;
    }

    /** Returns the peer that leads. If several report that they do, it is the one with the latest term. */
    public Optional<Map.Entry<Peer, NodeReport>> leader() {
        return reports().entrySet().stream()
                .filter(each -> each.getValue().leading())
                .max(Comparator.comparingLong(
                        each -> each.getValue().committed().term()));
    }
}
