package io.tarry.replication.net;

import io.tarry.store.codec.Decoder;
import io.tarry.store.env.Clock;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Another node: the links to it, and what it last said of itself. Thread-safe. */
public final class Peer {
    private static final Logger LOG = LoggerFactory.getLogger(Peer.class);
    private static final long REPORT_TIMEOUT_MS = 5000;

    /** Nodes that start together miss each other for a moment, which is not worth a warning. */
    private static final long QUIET_NS = TimeUnit.SECONDS.toNanos(5);

    private record Received(NodeReport report, long atNs) {}

    private final Voter member;
    private final PeerConnection control;
    private final PeerConnection log;
    private final Clock clock;
    private final long freshNs;
    private final AtomicBoolean asking = new AtomicBoolean();
    private volatile @Nullable Received heard;
    private volatile long upAtNs;
    private boolean reportedDown;

    Peer(Voter member, ClusterNetwork network, Clock clock, long freshMs) {
        this.member = member;
        this.control = network.link(member, ClusterNetwork.Lane.CONTROL);
        this.log = network.link(member, ClusterNetwork.Lane.LOG);
        this.clock = clock;
        this.freshNs = TimeUnit.MILLISECONDS.toNanos(freshMs);
        this.upAtNs = clock.monotonicNs();
    }

    public Voter member() {
        return member;
    }

    public PeerConnection control() {
        return control;
    }

    public PeerConnection log() {
        return log;
    }

    public boolean isUp() {
        return control.isUp() && log.isUp();
    }

    /** Null unless it is in touch. */
    public @Nullable NodeReport report() {
        Received last = heard;
        return last != null && control.isUp() && clock.monotonicNs() - last.atNs() < freshNs ? last.report() : null;
    }

    /** Mends the links and asks for a card. One thread calls this, again and again. */
    void poll() {
        if (!control.isUp()) {
            heard = null;
        }
        control.ensureConnected();
        log.ensureConnected();
        if (control.isUp() && asking.compareAndSet(false, true)) {
            var unused = control.call(RpcKind.REPORT, ByteBuffer.allocate(0), REPORT_TIMEOUT_MS)
                    .whenComplete((answer, failure) -> {
                        asking.set(false);
                        if (answer != null) {
                            upAtNs = clock.monotonicNs();
                            heard = new Received(NodeReport.read(new Decoder(answer)), upAtNs);
                        }
                    });
        }
        boolean down = clock.monotonicNs() - upAtNs > QUIET_NS;
        if (down && !reportedDown) {
            LOG.warn(
                    "Node {} at {} is out of touch: {}.",
                    member.id(),
                    member.address(),
                    control.problem().isEmpty() ? "it does not answer" : control.problem());
        } else if (!down && reportedDown) {
            LOG.info("Node {} is in touch again.", member.id());
        }
        reportedDown = down;
    }

    void close() {
        control.close();
        log.close();
    }
}
