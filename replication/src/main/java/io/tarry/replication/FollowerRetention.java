package io.tarry.replication;

import io.tarry.replication.net.Peers;
import io.tarry.store.env.Clock;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Tracks the position from which each other node may still need frames, so that cleaning leaves those alone. A node
 * stops counting once it has been away for too long. Thread-safe.
 */
final class FollowerRetention {
    private record Needed(long position, long atNs) {}

    private final Map<Integer, Needed> byNode = new ConcurrentHashMap<>();
    private final Clock clock;
    private final long retentionNs;

    FollowerRetention(Clock clock, long retentionMs) {
        this.clock = clock;
        // The lower bound keeps a node that answers its polls counted, even if the setting is 0.
        this.retentionNs = Math.max(TimeUnit.MILLISECONDS.toNanos(retentionMs), 30 * Peers.POLL_NS);
    }

    void note(int nodeId, long position) {
        byNode.put(nodeId, new Needed(position, clock.monotonicNs()));
    }

    /** Notes that the node is running, so that its last known position stays retained. */
    void renew(int nodeId) {
        byNode.computeIfPresent(nodeId, (id, retention) -> new Needed(retention.position(), clock.monotonicNs()));
    }

    void forget(int nodeId) {
        byNode.remove(nodeId);
    }

    long retainedFrom() {
        long nowNs = clock.monotonicNs();
        return byNode.values().stream()
                .filter(retention -> nowNs - retention.atNs() < retentionNs)
                .mapToLong(Needed::position)
                .min()
                .orElse(Long.MAX_VALUE);
    }
}
