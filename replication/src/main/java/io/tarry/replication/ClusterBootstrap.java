package io.tarry.replication;

import static java.util.Objects.requireNonNull;

import io.tarry.replication.net.ClusterNetwork;
import io.tarry.replication.net.NodeIdentity;
import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.replication.net.Voter;
import io.tarry.replication.raft.VoteFile;
import io.tarry.store.env.Disk;
import io.tarry.store.env.Environment;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.replica.ReplicaFolder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Readies a data folder to run as a member, before its store opens. A node that has no log of the cluster's takes no
 * part in any vote: it copies a leader's log first. So a replaced disk cannot help elect a node that lacks what it had
 * acknowledged, and empty nodes cannot outvote one with data. One thread owns it.
 */
public final class ClusterBootstrap {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterBootstrap.class);

    /**
     * How long a member that is behind looks for its source, before it goes back to voting with the log that it has.
     */
    private static final long SOURCE_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(10);

    private final ClusterConfig config;
    private final Path root;
    private final Environment env;
    private final BooleanSupplier isStopping;

    public ClusterBootstrap(ClusterConfig config, Path root, Environment env, BooleanSupplier isStopping) {
        this.config = config;
        this.root = root;
        this.env = env;
        this.isStopping = isStopping;
    }

    /**
     * Returns when the folder is a member's, or false if it was told to stop first.
     *
     * @param source the node that has found this one's log too far behind, if any has
     * @throws StoreOpenException if the folder cannot be used
     */
    public boolean run(Optional<Voter> source) throws IOException {
        try (ReplicaFolder folder = ReplicaFolder.open(env.disk(), root)) {
            if (folder.content() == ReplicaFolder.Content.MEMBER && source.isEmpty()) {
                return true;
            }
            try (var network = new ClusterNetwork(
                    new NodeIdentity(config.self().id(), folder.clusterId()), config.tls(), env.runner())) {
                ByteBuffer report = NodeReport.of(folder.content()).encode();
                network.listen(config.listensAs().host(), config.listensAs().port(), caller -> (kind, body) -> {
                    if (kind != RpcKind.REPORT) {
                        throw new IOException("it has yet to copy the cluster's log");
                    }
                    return CompletableFuture.completedFuture(report.duplicate());
                });
                var peers = new Peers(network, env.clock(), config.electionTimeoutMs());
                return source.isPresent() ? catchUp(folder, peers, source.get()) : joinOrBootstrap(folder, peers);
            }
        }
    }

    /** Has a stopped member found its cluster anew at its next start, with all that its log has and no other member. */
    public static void markSurvivor(Disk disk, Path root) throws IOException {
        if (!disk.exists(ReplicaFolder.voteFile(root))) {
            throw new StoreOpenException(
                    root + " is not the data folder of a cluster's member. Name one with --data-dir.");
        }
        try (ReplicaFolder locked = ReplicaFolder.open(disk, root)) {
            new VoteFile(disk, root, 0).setStage(VoteFile.Stage.SURVIVOR);
        }
    }

    private boolean catchUp(ReplicaFolder folder, Peers peers, Voter source) throws IOException {
        long startNs = env.clock().monotonicNs();
        while (pause() && env.clock().monotonicNs() - startNs < SOURCE_TIMEOUT_NS) {
            peers.poll(List.of(source));
            Peer peer = requireNonNull(peers.find(source));
            if (peer.isUp() && copy(folder, peer, /* hasForgotten= */ false)) {
                break;
            }
        }
        return !isStopping.getAsBoolean();
    }

    private boolean joinOrBootstrap(ReplicaFolder folder, Peers peers) throws IOException {
        LOG.info("Looking for the other nodes. A new cluster forms once all of {} are up.", config.voters());
        do {
            peers.poll(Stream.concat(
                            config.voters().stream(),
                            peers.reports().values().stream().flatMap(report -> report.members().stream()))
                    .toList());
            if (isFounder(folder.content(), peers.reports())) {
                VoteFile.create(env.disk(), root);
                return true;
            }
            Optional<Peer> leader = peers.leader().map(Map.Entry::getKey).filter(Peer::isUp);
            if (leader.isPresent() && folder.content() == ReplicaFolder.Content.NOTHING) {
                if (copy(folder, leader.get(), /* hasForgotten= */ true)) {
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

    /** Only when every other node says that it has nothing. Among empty ones, the lowest id founds. */
    private boolean isFounder(ReplicaFolder.Content own, Map<Peer, NodeReport> reports) {
        return reports.size() == config.voters().size() - 1
                && reports.values().stream().allMatch(report -> report.content() == ReplicaFolder.Content.NOTHING)
                && (own == ReplicaFolder.Content.SINGLE
                        || config.voters().get(0).equals(config.self()));
    }

    private boolean copy(ReplicaFolder folder, Peer source, boolean hasForgotten) throws IOException {
        try {
            new LogCopyReceiver(source, folder, isStopping).run(hasForgotten);
        } catch (IOException e) {
            if (!isStopping.getAsBoolean()) {
                LOG.warn(
                        "Could not copy the log of node {}: {}. Trying again.",
                        source.member().id(),
                        e.getMessage());
            }
            folder.dropCopy();
            LockSupport.parkNanos(10 * Peers.POLL_NS);
            return false;
        }
        if (hasForgotten) {
            VoteFile.create(env.disk(), root);
        }
        folder.install();
        return true;
    }

    private boolean pause() {
        LockSupport.parkNanos(Peers.POLL_NS);
        return !isStopping.getAsBoolean();
    }
}
