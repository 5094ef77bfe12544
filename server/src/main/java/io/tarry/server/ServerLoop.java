package io.tarry.server;

import io.tarry.replication.CloseReason;
import io.tarry.replication.net.Voter;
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
    private final CompletableFuture<?> stop;
    private final Consumer<TarryServer> onFirstReady;
    private boolean wasReady;

    /**
     * Creates the loop. If {@code stop} completes exceptionally, or the store fails, {@link #run} throws that failure.
     */
    ServerLoop(Map<String, String> settings, CompletableFuture<?> stop, Consumer<TarryServer> onFirstReady) {
        this.settings = settings;
        this.stop = stop;
        this.onFirstReady = onFirstReady;
    }

    void run() throws StartException {
        try (var server = new TarryServer(settings, Environment.system())) {
            Optional<Voter> copyFrom = Optional.empty();
            while (server.prepareFolder(copyFrom, stop::isDone)) {
                CloseReason closeReason = serveOneShard(server);
                if (closeReason == null) {
                    break;
                }
                if (closeReason.kind() == CloseReason.Kind.REMOVED) {
                    LOG.info(
                            "This node has been removed from its cluster. To add it again, start it on an empty folder.");
                    return;
                }
                server.closeShard();
                copyFrom = closeReason.source();
            }
        }
        stop.join();
    }

    /** Opens a shard and serves it. Returns why the shard has to be closed, or null if the node is told to stop. */
    private @Nullable CloseReason serveOneShard(TarryServer server) throws StartException {
        Shard shard = server.openShard();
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
