package io.tarry.server;

import io.tarry.protocol.listener.Listener;
import io.tarry.store.env.Environment;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Runs a node until it is told to stop. A standalone node opens its one shard, and a cluster's node leaves that to a {@link ShardSupervisor}. */
final class ServerLoop {
    private final Map<String, String> settings;
    private final Environment env;
    private final CompletableFuture<?> stop;
    private final Consumer<String> announce;

    /**
     * Creates the loop. If {@code stop} completes exceptionally, or a store fails, {@link #run} throws that failure.
     *
     * @param announce prints a line for whoever is waiting for the node to be ready
     */
    ServerLoop(Map<String, String> settings, Environment env, CompletableFuture<?> stop, Consumer<String> announce) {
        this.settings = settings;
        this.env = env;
        this.stop = stop;
        this.announce = announce;
    }

    void run() throws StartException {
        try (var server = new TarryServer(settings, env)) {
            server.answerProbesWhileStarting();
            if (server.isClusterNode()) {
                new ShardSupervisor(server, server.openClusterPort(), stop, announce).run();
            } else if (!stop.isDone()) {
                serveAlone(server);
            }
            stop.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof StartException refusal) {
                throw refusal;
            }
            throw e;
        }
    }

    private void serveAlone(TarryServer server) throws StartException {
        Shard shard = server.openShard(0);
        var unused = shard.failure().thenAccept(stop::completeExceptionally);
        if (!stop.isDone()) {
            server.serve(shard);
            announce.accept(readyLine(server));
        }
    }

    static String readyLine(TarryServer server) {
        return server.listeners().stream()
                .map(Listener::address)
                .collect(Collectors.joining(", ", Version.text() + " is ready on ", ""));
    }
}
