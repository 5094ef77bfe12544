package io.tarry.server;

import io.tarry.replication.Ending;
import io.tarry.store.env.Environment;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs servers on one data folder until it is told to stop. A node on its own needs one. A cluster's member gets a new one
 * each time that it loses the lead or has to copy the log, so it follows with no trace of what it never committed, and by
 * the same recovery that every start tests.
 */
final class Serving {
    private static final Logger LOG = LoggerFactory.getLogger(Serving.class);

    private final Map<String, String> settings;
    private final CompletableFuture<?> stop;
    private final Consumer<TarryServer> onFirstReady;
    private boolean wasReady;

    /** If {@code stop} fails, {@link #run} throws that. So it does for a fatal failure of the server. */
    Serving(Map<String, String> settings, CompletableFuture<?> stop, Consumer<TarryServer> onFirstReady) {
        this.settings = settings;
        this.stop = stop;
        this.onFirstReady = onFirstReady;
    }

    void run() throws StartException {
        Optional<Ending> last = Optional.empty();
        while (TarryServer.prepareFolder(settings, last.flatMap(Ending::source), stop::isDone)) {
            last = runOne();
            if (last.isEmpty()) {
                break;
            }
            if (last.get().reason() == Ending.Reason.REMOVED) {
                LOG.info("This node has been removed from its cluster. To add it again, start it on an empty folder.");
                return;
            }
        }
        stop.join();
    }

    /** Returns nothing if it was told to stop. */
    private Optional<Ending> runOne() throws StartException {
        try (TarryServer server = TarryServer.open(settings, Environment.system())) {
            server.onFatalFailure(stop::completeExceptionally);
            CompletableFuture<Object> end = CompletableFuture.anyOf(stop, server.ending());
            CompletableFuture.anyOf(end, server.mayServe()).join();
            if (!end.isDone()) {
                server.serve();
                if (!wasReady) {
                    wasReady = true;
                    onFirstReady.accept(server);
                }
            }
            end.join();
            return stop.isDone()
                    ? Optional.empty()
                    : Optional.of(server.ending().join());
        }
    }
}
