package io.tarry.replication.net;

import io.tarry.store.codec.Decoder;
import io.tarry.store.env.Clock;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Another replica of a shard: the connections to it, and its latest report. Thread-safe. */
public final class Peer {

    private static final long REPORT_TIMEOUT_MS = 5000;

    private record Received(NodeReport report, long atNs) {}

    private final Voter member;
    private final PeerConnection control;
    private final PeerConnection log;
    private final Clock clock;
    private final long freshNs;
    private final BooleanSupplier logsOutages;
    private final AtomicBoolean asking = new AtomicBoolean();
    private volatile @Nullable Received received;
    private volatile long upAtNs;
    private final OutageLog outages;

    Peer(Voter member, ShardNetwork network, Clock clock, long freshMs, BooleanSupplier logsOutages) {
        this.logsOutages = logsOutages;
        this.member = member;
        this.control = network.connectionTo(member, ClusterNetwork.Lane.CONTROL);
        this.log = network.connectionTo(member, ClusterNetwork.Lane.LOG);
        this.clock = clock;
        this.freshNs = TimeUnit.MILLISECONDS.toNanos(freshMs);
        this.upAtNs = clock.monotonicNs();
        this.outages = new OutageLog(member, clock);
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

    /** Returns the node's latest report, or null if it is unreachable or the report is out of date. */
    public @Nullable NodeReport report() {
        Received last = received;
        return last != null && control.isUp() && clock.monotonicNs() - last.atNs() < freshNs ? last.report() : null;
    }

    /** Returns whether the node is reachable, has its store open, and understands the calls of a feature level. */
    public boolean supports(int featureLevel) {
        NodeReport last = report();
        return last != null && last.isRunning() && last.maxFeatureLevel() >= featureLevel;
    }

    /** Reopens any closed connection and asks for a new report. One thread calls this at regular intervals. */
    void poll() {
        if (!control.isUp()) {
            received = null;
        }
        control.ensureConnected();
        log.ensureConnected();
        if (control.isUp() && asking.compareAndSet(false, true)) {
            var unused = control.call(RpcKind.REPORT, ByteBuffer.allocate(0), REPORT_TIMEOUT_MS)
                    .whenComplete((answer, failure) -> {
                        asking.set(false);
                        if (answer != null) {
                            upAtNs = clock.monotonicNs();
                            received = new Received(NodeReport.read(new Decoder(answer)), upAtNs);
                        }
                    });
        }
        if (logsOutages.getAsBoolean()) {
            outages.check(upAtNs, control.problem());
        }
    }

    void close() {
        control.close();
        log.close();
    }
}
