package io.tarry.replication;

import io.tarry.replication.net.Peers;
import io.tarry.store.env.Clock;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * From where on each of the other nodes may still need frames. One that has long been away stops counting. Thread-safe.
 */
final class FollowerRetention {
    private record Needed(long position, long atNs) {}

    private final Map<Integer, Needed> byNode = new ConcurrentHashMap<>();
    private final Clock clock;
    private final long retentionNs;

    FollowerRetention(Clock clock, long retentionMs) {
        this.clock = clock;
        // A node that is in touch counts whatever the setting.
        this.retentionNs = Math.max(TimeUnit.MILLISECONDS.toNanos(retentionMs), 30 * Peers.POLL_NS);
    }

    void note(int nodeId, long position) {
        byNode.put(nodeId, new Needed(position, clock.monotonicNs()));
    }

    /** The node is running, and so still needs what it last did. */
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
