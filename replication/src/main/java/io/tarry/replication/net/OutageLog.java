package io.tarry.replication.net;

import io.tarry.store.env.Clock;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs when another node stops answering, and when it answers again. Owned by the thread that polls that node. */
final class OutageLog {
    private static final Logger LOG = LoggerFactory.getLogger(OutageLog.class);

    /** A node is only reported as unreachable after this long, because nodes that start together always miss each other for a moment. */
    private static final long QUIET_NS = TimeUnit.SECONDS.toNanos(5);

    private final Voter node;
    private final Clock clock;
    private boolean wasDown;

    OutageLog(Voter node, Clock clock) {
        this.node = node;
        this.clock = clock;
    }

    /** {@code problem} says why the last attempt to connect failed, or is empty. */
    void check(long answeredAtNs, String problem) {
        boolean isDown = clock.monotonicNs() - answeredAtNs > QUIET_NS;
        if (isDown && !wasDown) {
            LOG.warn(
                    "Node {} at {} is out of touch: {}.",
                    node.id(),
                    node.address(),
                    problem.isEmpty() ? "it does not answer" : problem);
        } else if (!isDown && wasDown) {
            LOG.info("Node {} is in touch again.", node.id());
        }
        wasDown = isDown;
    }
}
