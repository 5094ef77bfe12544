package io.tarry.replication.net;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Clock;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Connects this node to every other node, whichever shards they hold. The nodes poll each other for their {@link HostReport}s. Each answer also
 * carries the layout of the shards if the caller's is older, so a change of the layout spreads without shard 0. A node also passes on the reports of those that the caller cannot reach, so one broken link hides no leader. Thread-safe.
 *
 * <pre>
 * poll    | version of the caller's layout (8) | count (4) | { node that it does not hear (4) } ... |
 * answer  | length (4) | report | count (4) | { node (4) | length (4) | its report } ... | layout, if it is newer |
 * </pre>
 */
public final class NodeLinks implements AutoCloseable {
    private static final long REPORT_TIMEOUT_MS = 5000;

    /** The node at this end of the links. Its methods are called on event loops, and must not block. */
    public interface Host {
        HostReport report();

        /** Returns the version of the newest layout that this node knows, or 0. */
        long layoutVersion();

        ByteBuffer encodedLayout();

        /** Receives another node's layout, which may no longer be the newest. */
        void layoutReceived(String clusterId, ByteBuffer layout);

        /** Answers a {@link RpcKind#SHARD_CALL}. */
        CompletableFuture<ByteBuffer> answer(ByteBuffer call);
    }

    /** One answer, with the reports that it passes on by their node ids. */
    private record Received(HostReport report, Map<Integer, HostReport> passedOn, long atNs) {}

    private final ShardNetwork network;
    private final Host host;
    private final Clock clock;
    private final long freshNs;
    private final Map<Integer, Link> byNodeId = new ConcurrentHashMap<>();

    /** Starts to answer the other nodes. A node's report is out of date after {@code freshMs}. */
    public NodeLinks(ShardNetwork network, Host host, Clock clock, long freshMs) {
        this.network = network;
        this.host = host;
        this.clock = clock;
        this.freshNs = TimeUnit.MILLISECONDS.toNanos(freshMs);
        network.serve(caller -> this::answer);
    }

    private CompletableFuture<ByteBuffer> answer(RpcKind kind, ByteBuffer body) throws IOException {
        if (kind == RpcKind.SHARD_CALL) {
            return host.answer(body);
        }
        if (kind != RpcKind.HOST_REPORT) {
            throw new IOException("a node as a whole does not answer " + kind);
        }
        var poll = new Decoder(body);
        long callersVersion = poll.getLong();
        var passedOn = new HashMap<Integer, HostReport>();
        for (int nodeId : poll.getList(Decoder::getInt)) {
            answerOf(nodeId).ifPresent(heard -> passedOn.put(nodeId, heard.report()));
        }
        Encoder answer = new Encoder()
                .putBytes(host.report().encode())
                .putList(
                        passedOn.entrySet(),
                        (out, each) -> out.putInt(each.getKey())
                                .putBytes(each.getValue().encode()));
        if (host.layoutVersion() > callersVersion) {
            answer.putBytes(host.encodedLayout());
        }
        return completedFuture(answer.toBuffer());
    }

    /** Polls these nodes, and closes the links to all others. Only one thread may call this. */
    public void poll(Collection<Voter> wanted) {
        for (Link link : List.copyOf(byNodeId.values())) {
            if (!wanted.contains(link.node)) {
                byNodeId.remove(link.node.id());
                link.close();
            }
        }
        List<Integer> unheard =
                byNodeId.keySet().stream().filter(id -> answerOf(id).isEmpty()).toList();
        wanted.stream()
                .filter(node -> node.id() != network.identity().nodeId())
                .forEach(node -> byNodeId.computeIfAbsent(node.id(), id -> new Link(node))
                        .poll(unheard));
    }

    /** Returns the current report of each other node that has one, by its id. */
    public Map<Integer, HostReport> reports() {
        var reports = new HashMap<Integer, HostReport>();
        for (int id : byNodeId.keySet()) {
            answerOf(id).ifPresent(heard -> {
                reports.put(id, heard.report());
                heard.passedOn().forEach(reports::putIfAbsent);
            });
        }
        return reports;
    }

    /** Returns the node through which to reach this one. That is the node itself, unless only another hears it. */
    public int nextHopTo(int nodeId) {
        return answerOf(nodeId).isPresent()
                ? nodeId
                : byNodeId.keySet().stream()
                        .filter(other -> answerOf(other)
                                .filter(heard -> heard.passedOn().containsKey(nodeId))
                                .isPresent())
                        .findAny()
                        .orElse(nodeId);
    }

    /** Returns a node's last answer, unless it is out of date. */
    private Optional<Received> answerOf(int nodeId) {
        return Optional.ofNullable(byNodeId.get(nodeId))
                .filter(link -> link.control.isUp())
                .map(link -> link.received)
                .filter(last -> clock.monotonicNs() - last.atNs() < freshNs);
    }

    /** Sends a {@link RpcKind#SHARD_CALL}. One that may have megabytes belongs on the log's lane, where no small call waits behind it. */
    public CompletableFuture<ByteBuffer> call(int nodeId, ClusterNetwork.Lane lane, ByteBuffer body, long timeoutMs) {
        Link link = byNodeId.get(nodeId);
        return link == null
                ? failedFuture(new IOException("node " + nodeId + " cannot be reached"))
                : (lane == ClusterNetwork.Lane.LOG ? link.bulk : link.control)
                        .call(RpcKind.SHARD_CALL, body, timeoutMs);
    }

    @Override
    public void close() {
        network.close();
    }

    private final class Link {
        final Voter node;
        final PeerConnection control;
        final PeerConnection bulk;
        final OutageLog outages;
        final AtomicBoolean asking = new AtomicBoolean();
        volatile @Nullable Received received;
        volatile long answeredAtNs = clock.monotonicNs();

        Link(Voter node) {
            this.node = node;
            control = network.connectionTo(node, ClusterNetwork.Lane.CONTROL);
            bulk = network.connectionTo(node, ClusterNetwork.Lane.LOG);
            outages = new OutageLog(node, clock);
        }

        void poll(List<Integer> unheard) {
            if (!control.isUp()) {
                received = null;
            }
            control.ensureConnected();
            bulk.ensureConnected();
            if (control.isUp() && asking.compareAndSet(false, true)) {
                ByteBuffer poll = new Encoder()
                        .putLong(host.layoutVersion())
                        .putList(unheard, Encoder::putInt)
                        .toBuffer();
                var unused = control.call(RpcKind.HOST_REPORT, poll, REPORT_TIMEOUT_MS)
                        .whenComplete((answer, failure) -> {
                            asking.set(false);
                            if (answer != null) {
                                receive(new Decoder(answer));
                            }
                        });
            }
            if (host.layoutVersion() > 0) {
                outages.check(answeredAtNs, control.problem());
            }
        }

        private void receive(Decoder answer) {
            HostReport report = HostReport.read(new Decoder(answer.getBytes()));
            var passedOn = new HashMap<Integer, HostReport>();
            for (int left = answer.getInt(); left > 0; left--) {
                passedOn.put(answer.getInt(), HostReport.read(new Decoder(answer.getBytes())));
            }
            answeredAtNs = clock.monotonicNs();
            received = new Received(report, passedOn, answeredAtNs);
            if (answer.hasMore()) {
                host.layoutReceived(report.clusterId(), answer.getBytes());
            }
        }

        void close() {
            control.close();
            bulk.close();
        }
    }
}
