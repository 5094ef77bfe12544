package io.tarry.server;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.Broker;
import io.tarry.broker.access.Users;
import io.tarry.broker.cluster.Alone;
import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.coordinator.group.Groups;
import io.tarry.coordinator.group.GroupsConfig;
import io.tarry.protocol.KafkaServer;
import io.tarry.protocol.ListenException;
import io.tarry.protocol.Listener;
import io.tarry.protocol.Traffic;
import io.tarry.protocol.TransportConfig;
import io.tarry.protocol.api.Handlers;
import io.tarry.protocol.login.Entrance;
import io.tarry.protocol.login.Security;
import io.tarry.protocol.login.SecurityConfig;
import io.tarry.replication.ClusterConfig;
import io.tarry.replication.ClusterNode;
import io.tarry.replication.Ending;
import io.tarry.replication.Enrolment;
import io.tarry.replication.net.Member;
import io.tarry.server.http.Doorman;
import io.tarry.server.http.HttpApi;
import io.tarry.server.http.HttpConfig;
import io.tarry.server.http.Services;
import io.tarry.server.ops.TestClock;
import io.tarry.store.StoreOpenException;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One running Tarry: its modules, wired together. Several can run in one JVM. */
public final class TarryServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TarryServer.class);

    private final TransportConfig transportConfig;
    private final HttpConfig httpConfig;
    private final Optional<ClusterConfig> clusterConfig;
    private final Security security;
    private final Entrance httpEntrance;
    private final Clock delayClock;
    private final Broker broker;
    private final Groups groups;
    private @Nullable KafkaServer transport;
    private @Nullable HttpApi http;

    private TarryServer(
            Map<String, String> settings, TransportConfig transportConfig, Security security, Environment env) {
        this.transportConfig = transportConfig;
        this.security = security;
        ServerConfig config = ServerConfig.of(settings);
        var brokerConfig = new BrokerConfig(settings, definitions());
        var groupsConfig = new GroupsConfig(settings);

        httpConfig = HttpConfig.of(settings);
        httpEntrance = Doorman.entranceFor(httpConfig, security.entrances());
        clusterConfig = ClusterConfig.of(settings, brokerConfig.nodeId());
        delayClock = config.testClock() ? new TestClock(env.clock()) : env.clock();
        broker = new Broker(
                config.dataDir(),
                brokerConfig,
                env,
                delayClock,
                store -> clusterConfig
                        .<Cluster>map(cluster -> new Replicated(new ClusterNode(cluster, store, env)))
                        .orElseGet(() -> new Alone(store, brokerConfig.nodeId())));
        groups = new Groups(broker, groupsConfig);
    }

    /** Every setting that a server takes. */
    public static List<ConfigDef> definitions() {
        return List.of(
                ServerConfig.definition(),
                TransportConfig.definition(),
                SecurityConfig.definition(),
                BrokerConfig.definition(),
                GroupsConfig.definition(),
                ClusterConfig.definition(),
                HttpConfig.definition());
    }

    /**
     * Starts a node on its own, and returns when it is answering.
     *
     * @param settings the values that differ from the defaults
     * @throws ConfigException if a setting is wrong
     */
    public static TarryServer start(Map<String, String> settings) throws StartException {
        String voters = settings.getOrDefault(ClusterConfig.VOTERS, "");
        if (!voters.isBlank()) {
            throw new ConfigException(ClusterConfig.VOTERS, voters, "Only 'tarry serve' runs a cluster's node.");
        }
        TarryServer server = open(settings, Environment.system());
        try {
            server.serve();
            return server;
        } catch (StartException | RuntimeException e) {
            server.close();
            throw e;
        }
    }

    /** For a cluster's member, waits until its folder has the cluster's log. Returns false if told to stop. */
    static boolean prepareFolder(Map<String, String> settings, Optional<Member> source, BooleanSupplier isStopping)
            throws StartException {
        if (settings.getOrDefault(ClusterConfig.VOTERS, "").isBlank()) {
            return !isStopping.getAsBoolean();
        }
        ClusterConfig cluster =
                ClusterConfig.of(settings, new BrokerConfig(settings).nodeId()).orElseThrow();
        try {
            return new Enrolment(cluster, ServerConfig.of(settings).dataDir(), Environment.system(), isStopping)
                            .run(source)
                    && !isStopping.getAsBoolean();
        } catch (IOException | StoreOpenException e) {
            throw new StartException(e);
        }
    }

    /** Recovers the data, and takes part in the cluster if there is one. Call {@link #serve} once it {@link #mayServe}. */
    static TarryServer open(Map<String, String> settings, Environment env) throws StartException {
        var transportConfig = new TransportConfig(settings);
        var security = new Security(transportConfig.protocols(), settings);
        TarryServer server = null;
        try {
            server = new TarryServer(settings, transportConfig, security, env);
            // A taken port should fail before anything slow. But while a member catches up, its clients must be turned
            // away.
            if (server.clusterConfig.isEmpty()) {
                server.bind();
            }
            server.broker.start();
            return server;
        } catch (StartException | RuntimeException e) {
            if (server != null) {
                server.close();
            }
            security.close();
            if (e instanceof StoreOpenException) {
                throw new StartException(e);
            }
            throw e;
        }
    }

    CompletableFuture<?> mayServe() {
        return replicated().map(Replicated::caughtUp).orElse(CompletableFuture.completedFuture(null));
    }

    /** Completes if this server has to be closed because of what has happened in its cluster. */
    CompletableFuture<Ending> ending() {
        return replicated().map(cluster -> cluster.node().ending()).orElseGet(CompletableFuture::new);
    }

    private Optional<Replicated> replicated() {
        return broker.cluster() instanceof Replicated cluster ? Optional.of(cluster) : Optional.empty();
    }

    /** Starts to answer clients. */
    void serve() throws StartException {
        KafkaServer kafka = transport == null ? bind() : transport;
        Users users = broker.access().users();
        CompletableFuture<?> firstUser = users.createFirst();
        if (broker.store().isLeading()) { // Otherwise it is for the node that leads.
            firstUser.handle((created, alreadyLogged) -> true).join();
        }
        warnOfOpenDoors();
        kafka.serve(
                Handlers.of(broker, groups),
                (listener, channel) -> security.entranceOf(listener).open(channel, users),
                broker.appends()::wakeWriter);
        replicated()
                .ifPresent(cluster -> cluster.node()
                        .serve(
                                kafka.advertised(
                                        clusterConfig.orElseThrow().self().host()),
                                kafka::answerForwarded));
        try {
            serveHttp(httpConfig, kafka.traffic());
        } catch (IOException e) {
            throw new StartException(e);
        }
        groups.start();
    }

    private void warnOfOpenDoors() {
        for (Listener listener : listeners()) {
            if (security.entranceOf(listener.name()).admitsStrangers() && !isLoopback(listener.host())) {
                LOG.warn(
                        "Anyone who reaches {} gets in without a login. To keep strangers out, see docs/security.md.",
                        listener);
            }
        }
        if (!httpEntrance.authenticates()
                && !Objects.equals(httpConfig.port(), HttpConfig.OFF)
                && !isLoopback(httpConfig.host())) {
            LOG.warn(
                    "Anyone who reaches the HTTP API on {} gets in without a login. To keep strangers out, see docs/security.md.",
                    httpConfig.host());
        }
    }

    private static boolean isLoopback(String host) {
        InetAddress address = host.isEmpty() ? null : new InetSocketAddress(host, 0).getAddress();
        return address != null && address.isLoopbackAddress();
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
    private void serveHttp(HttpConfig config, Traffic traffic) throws IOException {
        int port = config.portBeside(listeners().get(0).port());
        try {
            http = port == HttpConfig.OFF
                    ? null
                    : new HttpApi(new Services(broker, groups, traffic, delayClock), config, httpEntrance, port);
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

    private KafkaServer bind() throws StartException {
        try {
            transport = KafkaServer.bind(transportConfig);
            return transport;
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
        return requireNonNull(transport, "The server does not listen yet").listeners();
    }

    /** Tells {@code action}, on any thread, if the server cannot go on. It must still be closed, from another thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // There is nobody left to tell if the action fails.
    public void onFatalFailure(Consumer<Throwable> action) {
        broker.store().failure().thenAccept(action);
    }

    @Override
    public void close() {
        replicated().ifPresent(cluster -> cluster.node().handOver());
        if (http != null) {
            http.close();
        }
        if (transport != null) {
            transport.close();
        }
        security.close();
        groups.close();
        replicated().ifPresent(cluster -> cluster.node().close());
        broker.close();
    }
}
