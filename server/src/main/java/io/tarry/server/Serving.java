package io.tarry.server;

import io.tarry.replication.Ending;
import io.tarry.replication.net.Member;
import io.tarry.store.env.Environment;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a node until it is told to stop. A node on its own opens one shard. A member of a cluster opens a new one each time that it loses
 * the lead or has to copy the log.
 */
final class Serving {
    private static final Logger LOG = LoggerFactory.getLogger(Serving.class);

    private final Map<String, String> settings;
    private final CompletableFuture<?> stop;
    private final Consumer<TarryServer> onFirstReady;
    private boolean wasReady;

    /** If {@code stop} fails, {@link #run} throws that failure. It does the same for a fatal failure of the store. */
    Serving(Map<String, String> settings, CompletableFuture<?> stop, Consumer<TarryServer> onFirstReady) {
        this.settings = settings;
        this.stop = stop;
        this.onFirstReady = onFirstReady;
    }

    void run() throws StartException {
        try (var server = new TarryServer(settings, Environment.system())) {
            Optional<Member> copyFrom = Optional.empty();
            while (server.prepareFolder(copyFrom, stop::isDone)) {
                Ending ending = serveOneShard(server);
                if (ending == null) {
                    break;
                }
                if (ending.reason() == Ending.Reason.REMOVED) {
                    LOG.info(
                            "This node has been removed from its cluster. To add it again, start it on an empty folder.");
                    return;
                }
                server.closeShard();
                copyFrom = ending.source();
            }
        }
        stop.join();
    }

    /** Returns why the shard has to be closed, or null if the node is told to stop. */
    private @Nullable Ending serveOneShard(TarryServer server) throws StartException {
        Shard shard = server.openShard();
        var unused = shard.failure().thenAccept(stop::completeExceptionally);
        CompletableFuture<Object> end = CompletableFuture.anyOf(stop, shard.ending());
        CompletableFuture.anyOf(end, shard.caughtUp()).join();
        if (!end.isDone()) {
            server.serve(shard);
            if (!wasReady) {
                wasReady = true;
                onFirstReady.accept(server);
            }
        }
        end.join();
        return stop.isDone() ? null : shard.ending().join();
    }
}
