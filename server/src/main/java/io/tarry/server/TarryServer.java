package io.tarry.server;

import io.tarry.broker.Broker;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.coordinator.group.Groups;
import io.tarry.coordinator.group.GroupsConfig;
import io.tarry.protocol.KafkaServer;
import io.tarry.protocol.ListenException;
import io.tarry.protocol.Listener;
import io.tarry.protocol.TransportConfig;
import io.tarry.protocol.api.Handlers;
import io.tarry.server.http.HttpApi;
import io.tarry.server.http.HttpConfig;
import io.tarry.server.http.Services;
import io.tarry.server.ops.TestClock;
import io.tarry.store.StoreOpenException;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One running Tarry: its modules, wired together. Several can run in one JVM. */
public final class TarryServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TarryServer.class);

    private final KafkaServer transport;
    private final Broker broker;
    private final Groups groups;
    private final Clock delayClock;
    private @Nullable HttpApi http;

    private TarryServer(KafkaServer transport, Broker broker, Groups groups, Clock delayClock) {
        this.transport = transport;
        this.broker = broker;
        this.groups = groups;
        this.delayClock = delayClock;
    }

    /** Every setting that a server takes. */
    public static List<ConfigDef> definitions() {
        return List.of(
                ServerConfig.definition(),
                TransportConfig.definition(),
                BrokerConfig.definition(),
                GroupsConfig.definition(),
                HttpConfig.definition());
    }

    /**
     * Starts a server, and returns when it is answering.
     *
     * @param settings the values that differ from the defaults
     * @throws ConfigException if a setting is wrong
     */
    public static TarryServer start(Map<String, String> settings) throws StartException {
        HttpConfig httpConfig = HttpConfig.of(settings);
        TarryServer server = serveKafka(settings);
        try {
            server.serveHttp(httpConfig);
            server.groups.start();
            return server;
        } catch (IOException e) {
            server.close();
            throw new StartException(e);
        }
    }

    /** Recovers a data folder and closes it again, without serving, releasing or cleaning anything. */
    public static void recover(Path dataDir) {
        // The operator's settings are not known here, so no producer may expire.
        var config = new BrokerConfig(Map.of("producer.id.expiration.ms", Integer.toString(Integer.MAX_VALUE)));
        try (var broker = new Broker(dataDir, config, Environment.system());
                var groups = new Groups(broker, new GroupsConfig(Map.of()))) {
            broker.store().start();
        }
    }

    /** A port that nobody asked for is no reason to keep Kafka's clients from their broker. */
    private void serveHttp(HttpConfig config) throws IOException {
        int port = config.portBeside(listeners().get(0).port());
        try {
            http = port == HttpConfig.OFF
                    ? null
                    : new HttpApi(new Services(broker, groups, transport.traffic(), delayClock), config, port);
        } catch (IOException e) {
            if (config.port() != null) {
                throw e;
            }
            LOG.warn("{} The broker runs without it.", e.getMessage());
        }
    }

    /** The port of the HTTP API, if that is on. */
    public OptionalInt httpPort() {
        return http == null ? OptionalInt.empty() : OptionalInt.of(http.port());
    }

    private static TarryServer serveKafka(Map<String, String> settings) throws StartException {
        ServerConfig config = ServerConfig.of(settings);
        var groupsConfig = new GroupsConfig(settings);
        Environment env = Environment.system();
        Clock delayClock = config.testClock() ? new TestClock(env.clock()) : env.clock();
        KafkaServer transport = bind(new TransportConfig(settings));
        Broker broker = null;
        try {
            broker = new Broker(config.dataDir(), new BrokerConfig(settings, definitions()), env, delayClock);
            var groups = new Groups(broker, groupsConfig);
            broker.start();
            transport.serve(Handlers.of(broker, groups), broker.appends()::wakeWriter);

            return new TarryServer(transport, broker, groups, delayClock);
        } catch (RuntimeException e) {
            transport.close();
            if (broker != null) {
                broker.close();
            }
            if (e instanceof StoreOpenException) {
                throw new StartException(e);
            }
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

    /** Moves the test clock, and returns its time once what fell due can be read. */
    Instant advance(Duration step) {
        if (!(delayClock instanceof TestClock clock)) {
            throw new IllegalStateException("This broker keeps real time. Set " + ServerConfig.TEST_CLOCK + "=true.");
        }
        clock.advance(step, broker.timers());
        return Instant.ofEpochMilli(clock.wallMs());
    }

    /** The listeners with their real ports. */
    public List<Listener> listeners() {
        return transport.listeners();
    }

    /** Tells {@code action}, on any thread, if the server cannot go on. It must still be closed, from another thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // There is nobody left to tell if the action fails.
    public void onFatalFailure(Consumer<Throwable> action) {
        broker.store().failure().thenAccept(action);
    }

    @Override
    public void close() {
        if (http != null) {
            http.close();
        }
        transport.close();
        groups.close();
        broker.close();
    }
}
