package io.tarry.replication;

import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.replication.net.ShardNetwork;
import io.tarry.replication.net.Voter;
import io.tarry.replication.raft.ConfigurationHistory;
import io.tarry.replication.raft.VoteFile;
import io.tarry.store.env.Disk;
import io.tarry.store.env.Environment;
import io.tarry.store.env.IoTask;
import io.tarry.store.folder.SectionFile;
import io.tarry.store.folder.SectionFileWriter;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.monitor.ThrottledLog;
import io.tarry.store.replica.ReplicaFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Prepares a data folder to run as a replica of a shard, before its store opens.
 *
 * <p>A node without a copy of the cluster's log takes no part in any vote, and first copies the leader's log. A node
 * with a replaced disk therefore cannot help to elect a leader that lacks frames which it once acknowledged, and empty
 * nodes cannot outvote one with data. Owned by one thread.
 */
public final class ClusterBootstrap {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterBootstrap.class);

    /**
     * How long a member that is too far behind tries to copy the log, before it goes back to voting with the log that
     * it has.
     */
    private static final long SOURCE_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(10);

    private static final Set<CloseReason.Kind> COPYING_KINDS =
            Set.of(CloseReason.Kind.BEHIND, CloseReason.Kind.NEEDS_COPY, CloseReason.Kind.UNREADABLE);

    /**
     * What a new log is created with.
     *
     * @param clusterId gives the id of the cluster, which every shard has in its folder
     */
    public record NewLog(Supplier<String> clusterId, OptionalInt segmentBytes) {}

    private final ReplicaContext context;
    private final NewLog newLog;
    private final ClusterConfig config;
    private final Path root;
    private final Environment env;
    private final BooleanSupplier isStopping;
    private final ThrottledLog failures;

    /** {@code isStopping} must also become true if the folder is empty, and the shard is no longer assigned to this node. */
    public ClusterBootstrap(
            ReplicaContext context, Path root, NewLog newLog, Environment env, BooleanSupplier isStopping) {
        this.context = context;
        this.newLog = newLog;
        this.config = context.config();
        this.root = root;
        this.env = env;
        this.isStopping = isStopping;
        this.failures = new ThrottledLog(LOG, env.clock()::monotonicNs);
    }

    /**
     * Returns true once the folder belongs to a member, or false if the node was told to stop first.
     *
     * @param closed why the node has closed its store, if it has had it open
     * @throws StoreOpenException if the folder cannot be used
     */
    public boolean run(Optional<CloseReason> closed) throws IOException {
        try (ReplicaFolder folder = ReplicaFolder.open(env.disk(), root)) {
            CloseReason.Kind need = closed.map(CloseReason::kind)
                    .filter(COPYING_KINDS::contains)
                    .orElse(null);
            if (folder.content() == ReplicaFolder.Content.MEMBER && need == null) {
                return true;
            }
            String clusterId = folder.clusterId();
            NodeReport own = NodeReport.of(folder.content(), config.maxFeatureLevel());
            context.onReport().accept(Optional.of(() -> own));
            try (ShardNetwork network = context.network().forShard(context.shard(), () -> clusterId)) {
                network.serve(caller -> (kind, body) -> {
                    if (kind != RpcKind.REPORT) {
                        throw new IOException("it has yet to copy the cluster's log");
                    }
                    return CompletableFuture.completedFuture(own.encode());
                });
                var peers = context.newPeers(network, env.clock());
                return need == null ? joinOrBootstrap(folder, peers) : replaceLog(folder, peers, closed.orElseThrow());
            } finally {
                context.onReport().accept(Optional.empty());
            }
        }
    }

    /**
     * Marks a stopped member as the only survivor of its cluster. At its next start it forms a cluster of one, with
     * everything that its log holds.
     */
    public static void markSurvivor(Disk disk, Path root) throws IOException {
        if (!disk.exists(ReplicaFolder.voteFile(root))) {
            throw new StoreOpenException(
                    root + " is not the data folder of a cluster's member. Name one with --data-dir.");
        }
        try (ReplicaFolder locked = ReplicaFolder.open(disk, root)) {
            new VoteFile(disk, root, 0).setStage(VoteFile.Stage.SURVIVOR);
        }
    }

    /** Returns a snapshot without the members of its cluster. A node can start on it alone, or found a new cluster with it. */
    public static SectionFileWriter withoutMembers(SectionFile snapshot) {
        var copy = new SectionFileWriter(snapshot.mark());
        snapshot.byName().forEach((name, section) -> {
            if (!name.equals(ConfigurationHistory.SECTION)) {
                copy.add(name, out -> out.putRaw(section, section.position(), section.remaining()));
            }
        });
        return copy;
    }

    /** Replaces a member's log with a copy. A member that can still open its own log gives up after a while. */
    private boolean replaceLog(ReplicaFolder folder, Peers peers, CloseReason reason) throws IOException {
        long startNs = env.clock().monotonicNs();
        boolean mustSucceed = reason.kind() == CloseReason.Kind.UNREADABLE;
        while (pause() && (mustSucceed || env.clock().monotonicNs() - startNs < SOURCE_TIMEOUT_NS)) {
            pollKnownNodes(peers, reason.source());
            Peer source = reason.source()
                    .map(peers::find)
                    .or(() -> peers.leader().map(Map.Entry::getKey))
                    .orElse(null);
            NodeReport report = source == null || !source.isUp() ? null : source.report();
            if (source != null && report != null) {
                boolean needsRoom = report.bytesForCopy() > folder.usableBytes();
                // A node that is merely behind receives all that it has and more, so it loses nothing.
                boolean losesLog = needsRoom || reason.kind() != CloseReason.Kind.BEHIND;
                if (copy(folder, peers, source, losesLog, needsRoom ? () -> makeRoom(folder) : () -> {})) {
                    folder.install();
                    break;
                }
            }
        }
        return !isStopping.getAsBoolean();
    }

    private static void makeRoom(ReplicaFolder folder) throws IOException {
        LOG.warn("The disk has no room for a second log. Deleting this node's log, all of which the other nodes have.");
        folder.discardLog();
    }

    private void pollKnownNodes(Peers peers, Optional<Voter> source) {
        peers.poll(Stream.of(
                        source.stream(),
                        context.contacts().stream(),
                        peers.reports().values().stream().flatMap(report -> report.members().stream()))
                .flatMap(nodes -> nodes)
                .toList());
    }

    private boolean joinOrBootstrap(ReplicaFolder folder, Peers peers) throws IOException {
        if (context.assignment().get().isEmpty()) {
            LOG.info("Looking for the other nodes. A new cluster forms once all of {} are up.", config.voters());
        }
        do {
            pollKnownNodes(peers, Optional.empty());
            if (isFounder(folder.content(), peers.reports())) {
                VoteFile.create(env.disk(), root);
                if (context.shard() > 0 && folder.content() == ReplicaFolder.Content.NOTHING) {
                    folder.createLog(newLog.clusterId().get(), newLog.segmentBytes());
                }
                return true;
            }
            Optional<Peer> leader = peers.leader().map(Map.Entry::getKey).filter(Peer::isUp);
            if (leader.isPresent() && folder.content() == ReplicaFolder.Content.NOTHING) {
                if (copy(folder, peers, leader.get(), /* losesLog= */ true, () -> {})) {
                    VoteFile.create(env.disk(), root);
                    folder.install();
                    return true;
                }
            } else if (leader.isPresent()) {
                throw new StoreOpenException(
                        root
                                + " has data from before its cluster was formed. Move it away: the node then copies the leader's.");
            }
        } while (pause());
        return false;
    }

    /**
     * Returns whether this node creates the shard's log. That requires every other replica to report an empty folder. The founder of a cluster is
     * then the node that has data from running alone or, if all are empty, the one with the lowest id. The founder of a later shard is named in
     * its assignment, so that a shard which has lost all its disks never starts again as an empty one.
     */
    private boolean isFounder(ReplicaFolder.Content own, Map<Peer, NodeReport> reports) {
        boolean isChosen = context.assignment()
                .get()
                .map(wanted -> wanted.founderId() == config.self().id())
                .orElseGet(() -> context.shard() == 0
                        && (own == ReplicaFolder.Content.SINGLE
                                || config.voters().get(0).equals(config.self())));
        return isChosen
                && reports.size() == context.contacts().size() - 1
                && reports.values().stream().allMatch(report -> report.content() == ReplicaFolder.Content.NOTHING);
    }

    /** Returns whether the whole log has been received. What a failed attempt has received is kept for the next. */
    private boolean copy(ReplicaFolder folder, Peers peers, Peer source, boolean losesLog, IoTask beforeFirstFile) {
        try {
            new LogCopyReceiver(
                            source,
                            () -> pollKnownNodes(peers, Optional.of(source.member())),
                            folder,
                            config.copyBytesPerSecond(),
                            env.clock(),
                            isStopping)
                    .run(losesLog, beforeFirstFile);
            return true;
        } catch (IOException e) {
            if (!isStopping.getAsBoolean()) {
                failures.warn(
                        "Could not copy the log of node {}: {}. Trying again.",
                        source.member().id(),
                        e.getMessage());
                LockSupport.parkNanos(10 * Peers.POLL_NS);
            }
            return false;
        }
    }

    private boolean pause() {
        LockSupport.parkNanos(Peers.POLL_NS);
        return !isStopping.getAsBoolean();
    }
}
