package io.tarry.replication;

import io.tarry.replication.net.Peers;
import io.tarry.store.env.Clock;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Tracks the position from which each other node may still need frames, so that cleaning leaves those alone. A node stops
 * counting once it has made no progress for too long, whether it is down or cannot write. Thread-safe.
 */
final class FollowerRetention {
    private record Needed(long position, long progressedAtNs) {}

    private final Map<Integer, Needed> byNode = new ConcurrentHashMap<>();
    private final Clock clock;
    private final long retentionNs;

    FollowerRetention(Clock clock, long retentionMs) {
        this.clock = clock;
        // The lower bound keeps a node that is following counted, even if the setting is 0.
        this.retentionNs = Math.max(TimeUnit.MILLISECONDS.toNanos(retentionMs), 30 * Peers.POLL_NS);
    }

    /** Notes that a node is making progress, and will need the frames from this position on. */
    void note(int nodeId, long position) {
        byNode.put(nodeId, new Needed(position, clock.monotonicNs()));
    }

    /** Notes how far a node has committed. That is progress if the position has changed, or if the node lacks nothing. */
    void noteCommitted(int nodeId, long position, long ownPosition) {
        Needed before = byNode.get(nodeId);
        if (before == null || before.position() != position || position >= ownPosition) {
            note(nodeId, position);
        }
    }

    /** Notes that a node is recovering its store, which is progress although its position stays the same. */
    void renew(int nodeId) {
        byNode.computeIfPresent(nodeId, (id, needed) -> new Needed(needed.position(), clock.monotonicNs()));
    }

    void forget(int nodeId) {
        byNode.remove(nodeId);
    }

    long retainedFrom() {
        long nowNs = clock.monotonicNs();
        return byNode.values().stream()
                .filter(needed -> nowNs - needed.progressedAtNs() < retentionNs)
                .mapToLong(Needed::position)
                .min()
                .orElse(Long.MAX_VALUE);
    }
}
