package io.tarry.server;

import io.tarry.replication.CloseReason;
import io.tarry.replication.ClusterBootstrap;
import io.tarry.server.cluster.ClusterDirectory;
import io.tarry.store.env.Environment;
import io.tarry.store.env.ShardLabel;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.replica.ReplicaFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one shard's replica open on a cluster's node, on a thread of its own. It opens the shard anew each time that the node loses its leadership
 * or has to copy its log, and deletes it once it has moved to another node. When the node stops, it leaves the shard open for the server to close.
 */
final class ReplicaLoop {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaLoop.class);

    private final int number;
    private final TarryServer server;
    private final ClusterDirectory directory;
    private final CompletableFuture<?> stop;
    private final Path folder;
    private final Environment env;
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    /** A failure of this loop, or of its store, completes {@code stop} exceptionally. */
    ReplicaLoop(int number, TarryServer server, ClusterDirectory directory, CompletableFuture<?> stop) {
        this.number = number;
        this.server = server;
        this.directory = directory;
        this.stop = stop;
        folder = server.folderOf(number);
        env = server.resources().env();
    }

    ReplicaLoop start() {
        new Thread(
                        () -> {
                            ShardLabel.set(number);
                            try {
                                run();
                            } catch (IOException | StoreOpenException e) {
                                stop.completeExceptionally(new StartException(e));
                            } catch (StartException | RuntimeException | Error e) {
                                stop.completeExceptionally(e);
                            } finally {
                                ended.complete(true);
                            }
                        },
                        "tarry-shard-" + number)
                .start();
        return this;
    }

    CompletableFuture<?> ended() {
        return ended;
    }

    private void run() throws IOException, StartException {
        Optional<CloseReason> closed = Optional.empty();
        while (prepareFolder(closed)) {
            CloseReason reason = serveOnce();
            if (reason == null) {
                return;
            }
            if (reason.kind() == CloseReason.Kind.REMOVED) {
                ShardSupervisor.stopAsRemoved(stop);
                return;
            }
            server.closeShard(number, reason);
            if (reason.kind() == CloseReason.Kind.MOVED) {
                deleteReplica();
                return;
            }
            closed = Optional.of(reason);
        }
        if (!stop.isDone() && hasMovedAway()) {
            deleteReplica();
        }
    }

    /** Waits until the folder holds the shard's log. Returns false if the node is told to stop first, or no longer needs the shard. */
    private boolean prepareFolder(Optional<CloseReason> closed) throws IOException {
        var newLog = new ClusterBootstrap.NewLog(
                directory::clusterId,
                server.resources().config().storeConfig(folder).segmentBytes());
        return new ClusterBootstrap(
                                directory.contextOf(number), folder, newLog, env, () -> stop.isDone() || hasMovedAway())
                        .run(closed)
                && !stop.isDone();
    }

    /** A replica with data is given up only if the shard's leader no longer counts on it. A folder that has never been a replica is left alone. */
    private boolean hasMovedAway() {
        int self = directory.config().self().id();
        if (!directory.layout().isAssigned()
                || directory.layout().shardsOn(self).contains(number)) {
            return false;
        }
        return !DataFolder.exists(env.disk(), folder)
                || (env.disk().exists(ReplicaFolder.voteFile(folder))
                        && directory.leaderOf(number).isPresent()
                        && directory.replicasOf(number).stream().noneMatch(member -> member.id() == self));
    }

    /** Opens the shard and serves it. Returns why it has to be closed, or null if the node is told to stop. */
    private @Nullable CloseReason serveOnce() throws StartException {
        Shard shard;
        try {
            shard = server.openShard(number);
        } catch (StartException e) {
            if (e.damage().isEmpty()
                    || !(directory.config().hasOtherVoters()
                            || directory.layout().nodes().size() > 1)) {
                throw e;
            }
            LOG.error(
                    "{}. This node cannot open its log. It does not vote until it has copied the log of a leader, which needs a majority of the other nodes. Check this node's disk.",
                    e.damage().orElseThrow().getMessage());
            return CloseReason.of(CloseReason.Kind.UNREADABLE);
        }
        var unused = shard.failure().thenAccept(stop::completeExceptionally);
        CompletableFuture<Object> end = CompletableFuture.anyOf(stop, shard.closeReason());
        CompletableFuture.anyOf(end, shard.caughtUp()).join();
        if (!end.isDone()) {
            server.serve(shard);
        }
        end.join();
        return stop.isDone() ? null : shard.closeReason().join();
    }

    private void deleteReplica() throws IOException {
        boolean hadData = DataFolder.exists(env.disk(), folder);
        try (ReplicaFolder replica = ReplicaFolder.open(env.disk(), folder)) {
            replica.delete();
        }
        server.resources().scrubProgress(number).forgetLog();
        if (hadData) {
            LOG.info("Shard {} has moved to other nodes, and its data has been deleted here.", number);
        }
    }
}
