package io.tarry.server;

import io.tarry.replication.CloseReason;
import io.tarry.store.env.Environment;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a node until it is told to stop. A standalone node opens one shard. A cluster member opens a new shard each time
 * that it loses leadership or has to copy the log.
 */
final class ServerLoop {
    private static final Logger LOG = LoggerFactory.getLogger(ServerLoop.class);

    private final Map<String, String> settings;
    private final Environment env;
    private final CompletableFuture<?> stop;
    private final Consumer<TarryServer> onFirstReady;
    private boolean wasReady;

    /**
     * Creates the loop. If {@code stop} completes exceptionally, or the store fails, {@link #run} throws that failure.
     */
    ServerLoop(
            Map<String, String> settings,
            Environment env,
            CompletableFuture<?> stop,
            Consumer<TarryServer> onFirstReady) {
        this.settings = settings;
        this.env = env;
        this.stop = stop;
        this.onFirstReady = onFirstReady;
    }

    void run() throws StartException {
        try (var server = new TarryServer(settings, env)) {
            server.answerProbesWhileStarting();
            Optional<CloseReason> closed = Optional.empty();
            while (server.prepareFolder(closed, stop::isDone)) {
                CloseReason closeReason = serveOneShard(server);
                if (closeReason == null) {
                    break;
                }
                if (closeReason.kind() == CloseReason.Kind.REMOVED) {
                    LOG.info(
                            "This node has been removed from its cluster. To add it again, start it on an empty folder.");
                    return;
                }
                server.closeShard(closeReason);
                closed = Optional.of(closeReason);
            }
        }
        stop.join();
    }

    /** Opens a shard and serves it. Returns why the shard has to be closed, or null if the node is told to stop. */
    private @Nullable CloseReason serveOneShard(TarryServer server) throws StartException {
        Shard shard;
        try {
            shard = server.openShard();
        } catch (StartException e) {
            if (!server.canReplaceLogAfter(e)) {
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
            if (!wasReady) {
                wasReady = true;
                onFirstReady.accept(server);
            }
        }
        end.join();
        return stop.isDone() ? null : shard.closeReason().join();
    }
}
