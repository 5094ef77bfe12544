package io.tarry.replication;

import io.tarry.replication.net.Peers;
import io.tarry.store.env.Clock;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** From where on each of the other nodes may still need frames. One that has long been away stops counting. Thread-safe. */
final class Holds {
    private record Hold(long position, long atNs) {}

    private final Map<Integer, Hold> byNode = new ConcurrentHashMap<>();
    private final Clock clock;
    private final long holdNs;

    Holds(Clock clock, long holdMs) {
        this.clock = clock;
        // A node that is in touch counts whatever the setting.
        this.holdNs = Math.max(TimeUnit.MILLISECONDS.toNanos(holdMs), 30 * Peers.POLL_NS);
    }

    void note(int nodeId, long position) {
        byNode.put(nodeId, new Hold(position, clock.monotonicNs()));
    }

    /** The node is running, and so still needs what it last did. */
    void renew(int nodeId) {
        byNode.computeIfPresent(nodeId, (id, hold) -> new Hold(hold.position(), clock.monotonicNs()));
    }

    void forget(int nodeId) {
        byNode.remove(nodeId);
    }

    long keptFrom() {
        long nowNs = clock.monotonicNs();
        return byNode.values().stream()
                .filter(hold -> nowNs - hold.atNs() < holdNs)
                .mapToLong(Hold::position)
                .min()
                .orElse(Long.MAX_VALUE);
    }
}
