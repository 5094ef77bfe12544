package io.tarry.server;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.replication.ClusterConfig;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.Voter;
import io.tarry.server.cluster.ClusterDirectory;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a {@link ReplicaLoop} for each shard that a cluster's node has or should have, until the node stops. It also keeps the node listed in the
 * layout, and says when the node is ready. Owned by the main thread.
 */
final class ShardSupervisor {
    private static final Logger LOG = LoggerFactory.getLogger(ShardSupervisor.class);

    /** How long the ready line waits for the shards that the settings ask for. They may never come, if an older node holds them back. */
    private static final long SHARDS_WAIT_NS = TimeUnit.SECONDS.toNanos(45);

    private final TarryServer server;
    private final ClusterDirectory directory;
    private final CompletableFuture<?> stop;
    private final Consumer<String> announce;
    private final Clock clock;
    private final Voter self;
    private final Map<Integer, ReplicaLoop> loops = new HashMap<>();
    private CompletableFuture<?> registration = completedFuture(true);
    private boolean wasMember;
    private boolean hasAnnouncedReady;
    private boolean hasAnnouncedSpare;
    private long notServingAtNs;

    ShardSupervisor(
            TarryServer server, ClusterDirectory directory, CompletableFuture<?> stop, Consumer<String> announce) {
        this.server = server;
        this.directory = directory;
        this.stop = stop;
        this.announce = announce;
        clock = server.resources().env().clock();
        self = directory.config().self();
        wasMember = !server.shardsAtStart().isEmpty();
        notServingAtNs = clock.monotonicNs();
    }

    static void stopAsRemoved(CompletableFuture<?> stop) {
        LOG.info("This node has been removed from its cluster. To add it again, start it on an empty folder.");
        stop.complete(null);
    }

    /** Returns when the node has been told to stop, and no shard is being opened or closed. */
    void run() {
        // An empty node cannot know yet whether its cluster has several shards, so it starts out to join shard 0.
        (server.shardsAtStart().isEmpty() ? List.of(0) : server.shardsAtStart()).forEach(this::ensureLoop);
        directory.startPolling(
                () -> {
                    Shard first = server.served(0);
                    return first != null && first.followsLeader();
                },
                stop::completeExceptionally);
        try {
            while (!stop.isDone()) {
                step();
                LockSupport.parkNanos(hasAnnouncedReady ? Peers.POLL_NS : Peers.POLL_NS / 5);
            }
        } catch (RuntimeException | Error e) {
            stop.completeExceptionally(e);
        }
        loops.values().forEach(loop -> loop.ended().join());
    }

    private void step() {
        loops.values().removeIf(loop -> loop.ended().isDone());
        ShardLayout layout = directory.layout();
        if (layout.isAssigned()) {
            followLayout(layout);
        }
        if (!hasAnnouncedReady) {
            announceIfReady(layout);
        }
    }

    private void ensureLoop(int shard) {
        loops.computeIfAbsent(shard, number -> new ReplicaLoop(number, server, directory, stop).start());
    }

    /** A node's own logs may have a layout from before it joined. So it takes itself to be removed only once their leaders have let it go. */
    private void followLayout(ShardLayout layout) {
        var wanted = new ShardLayout.Host(
                self.id(), self.address(), directory.config().rack(), /* isDraining= */ false);
        ShardLayout.Host listed = layout.node(self.id()).orElse(null);
        if (listed == null) {
            if (!wasMember) {
                register(wanted);
            } else if (loops.isEmpty()) {
                stopAsRemoved(stop);
            }
        } else if (!listed.address().equals(self.address())) {
            refuse(
                    "The cluster knows node %d as %s, and not as %s. Correct %s, or remove that node and add this one anew."
                            .formatted(self.id(), listed.address(), self.address(), ClusterConfig.VOTERS));
        } else {
            wasMember = true;
            layout.shardsOn(self.id()).forEach(this::ensureLoop);
            if (!listed.rack().equals(wanted.rack()) && !listed.isDraining()) {
                register(wanted);
            }
        }
    }

    private void register(ShardLayout.Host node) {
        if (registration.isDone()) {
            registration = directory
                    .call(0, ShardCall.REGISTER_NODE, node.write(new Encoder()))
                    .whenComplete((answer, failure) -> {
                        if (failure != null && !(Errors.maybeUnwrapException(failure) instanceof RetriableException)) {
                            refuse("The cluster does not take this node. "
                                    + Errors.maybeUnwrapException(failure).getMessage());
                        }
                    });
        }
    }

    private void refuse(String message) {
        stop.completeExceptionally(new StartException(new IllegalStateException(message)));
    }

    private void announceIfReady(ShardLayout layout) {
        boolean isSpare = loops.isEmpty() && layout.node(self.id()).isPresent();
        if (!isSpare
                && !(server.isReady() && loops.keySet().stream().allMatch(shard -> server.served(shard) != null))) {
            notServingAtNs = clock.monotonicNs();
        } else if (hasAllShards(layout) || clock.monotonicNs() - notServingAtNs > SHARDS_WAIT_NS) {
            if (!isSpare) {
                hasAnnouncedReady = true;
                announce.accept(ServerLoop.readyLine(server));
            } else if (!hasAnnouncedSpare) {
                hasAnnouncedSpare = true;
                announce.accept(
                        "%s has joined as node %d, and serves clients once it has a shard. Run 'tarry cluster balance'."
                                .formatted(Version.text(), self.id()));
            }
        }
    }

    /** Topics that are created before a new cluster has its shards would all be on shard 0. */
    private boolean hasAllShards(ShardLayout layout) {
        if (!layout.isSharded()) {
            // A node with data may be one step of a rolling restart, which must go on for the shards to be made.
            return server.resources().config().shardsAtStart() == 1
                    || !server.shardsAtStart().isEmpty();
        }
        return layout.isAssigned() && layout.shards().stream().allMatch(ShardLayout.Assignment::isFounded);
    }
}
