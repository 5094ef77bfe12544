package io.tarry.server;

import io.tarry.protocol.ApiRegistry;
import io.tarry.protocol.KafkaServer;
import io.tarry.protocol.ListenException;
import io.tarry.protocol.Listener;
import io.tarry.protocol.TransportConfig;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/** One running Tarry: its modules, wired together. Several can run in one JVM. */
public final class TarryServer implements AutoCloseable {
    private static final int NODE_ID = 1;

    private final KafkaServer transport;
    private final CompletableFuture<Throwable> fatalFailure;

    private TarryServer(KafkaServer transport, CompletableFuture<Throwable> fatalFailure) {
        this.transport = transport;
        this.fatalFailure = fatalFailure;
    }

    /** Every setting that a server takes. */
    public static List<ConfigDef> definitions() {
        return List.of(ServerConfig.definition(), TransportConfig.definition());
    }

    /**
     * Starts a server, and returns when it is answering.
     *
     * @param settings the values that differ from the defaults
     * @throws ConfigException if a setting is wrong
     */
    public static TarryServer start(Map<String, String> settings) throws StartException {
        KafkaServer transport = bind(new TransportConfig(settings));
        try {
            var fatalFailure = new CompletableFuture<Throwable>();
            transport.serve(new ApiRegistry(Uuid.ZERO_UUID.toString(), NODE_ID, List.of()), () -> {});
            return new TarryServer(transport, fatalFailure);
        } catch (RuntimeException e) {
            transport.close();
            throw e;
        }
    }

    private static KafkaServer bind(TransportConfig config) throws StartException {
        try {
            return KafkaServer.bind(config);
        } catch (ListenException e) {
            throw new StartException(e);
        }
    }

    /** The listeners with their real ports. */
    public List<Listener> listeners() {
        return transport.listeners();
    }

    /** Tells {@code action}, on any thread, if the server cannot go on. It must still be closed, from another thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // There is nobody left to tell if the action fails.
    public void onFatalFailure(Consumer<Throwable> action) {
        fatalFailure.thenAccept(action);
    }

    @Override
    public void close() {
        transport.close();
    }
}
