package io.tarry.server;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tarry.protocol.KafkaServer;
import io.tarry.protocol.connection.TrafficCounters;
import io.tarry.protocol.handler.ApiRegistry;
import io.tarry.protocol.listener.ListenException;
import io.tarry.protocol.listener.Listener;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.protocol.login.ListenerSecurity;
import io.tarry.protocol.login.ServerSecurity;
import io.tarry.server.http.HttpApi;
import io.tarry.server.http.HttpAuthenticator;
import io.tarry.server.http.HttpConfig;
import io.tarry.server.http.api.NodeServices;
import io.tarry.store.command.WriteErrors;
import io.tarry.store.command.WriteRefusal;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A node's listeners for Kafka clients and for the HTTP API. They stay open when the node replaces a shard. Thread-safe.
 */
final class NodeListeners implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(NodeListeners.class);

    private final TransportConfig transportConfig;
    private final HttpConfig httpConfig;
    private final ServerSecurity security;
    private final ListenerSecurity httpListenerSecurity;
    private final TrafficCounters traffic = new TrafficCounters();
    private volatile @Nullable KafkaServer kafka;
    private volatile boolean servesKafka;
    private volatile @Nullable HttpApi http;
    private boolean closed;

    /** Checks the settings and reads the key stores. It does not bind any port yet. */
    NodeListeners(Map<String, String> settings) {
        transportConfig = new TransportConfig(settings);
        httpConfig = HttpConfig.of(settings);
        security = new ServerSecurity(transportConfig.protocols(), settings);
        try {
            httpListenerSecurity = HttpAuthenticator.chooseListener(httpConfig, security.byListenerName());
        } catch (ConfigException e) {
            security.close();
            throw e;
        }
    }

    TrafficCounters traffic() {
        return traffic;
    }

    /** Binds the ports for Kafka clients, unless they are already bound. */
    synchronized KafkaServer bind() throws StartException {
        try {
            if (kafka == null) {
                kafka = KafkaServer.bind(transportConfig, traffic);
            }
            return kafka;
        } catch (ListenException e) {
            throw new StartException(e);
        }
    }

    /** Starts serving Kafka clients and HTTP requests. */
    synchronized void serve(ApiRegistry apis, NodeServices node) throws StartException {
        KafkaServer bound = bind();
        warnOfOpenListeners();
        bound.serve(
                apis,
                (listener, channel) -> security.ofListener(listener)
                        .open(channel, () -> node.access().get().credentials()));
        servesKafka = true;
        try {
            serveHttp(node, listeners().get(0).port());
        } catch (IOException e) {
            if (httpConfig.port() != null) {
                throw new StartException(e);
            }
            // The operator did not ask for this port, so a failure to bind it must not stop the broker.
            LOG.warn("{} The broker runs without it.", e.getMessage());
        }
    }

    /** Starts the HTTP API before the Kafka listeners, if its port is known by now. Any thread may call this. */
    synchronized void serveHttpEarly(NodeServices node) {
        int kafkaPort = (kafka == null ? transportConfig.listeners() : listeners())
                .get(0)
                .port();
        try {
            if (!closed && (kafkaPort != 0 || httpConfig.port() != null)) {
                serveHttp(node, kafkaPort);
            }
        } catch (IOException e) {
            LOG.info("{} The node tries again when its log is open.", e.getMessage());
        }
    }

    private void serveHttp(NodeServices node, int kafkaPort) throws IOException {
        int port = httpConfig.portBeside(kafkaPort);
        if (http == null && port != HttpConfig.OFF) {
            http = new HttpApi(node, httpConfig, httpListenerSecurity, port);
        }
    }

    /** Answers a Kafka request that another node has forwarded. The handler runs on the calling thread. */
    CompletableFuture<ByteBuffer> answerForwardedKafka(ByteBuffer request) {
        return servesKafka
                ? requireNonNull(kafka).answerForwarded(request)
                : failedFuture(WriteErrors.refused(WriteRefusal.NOT_LEADER));
    }

    /** Answers an HTTP request that a follower has forwarded, in a cluster with one shard. */
    CompletableFuture<ByteBuffer> answerForwardedHttp(ByteBuffer request) {
        return answerHttpOn(0, request);
    }

    /** Answers an HTTP request that has been forwarded to one of this node's shards. */
    CompletableFuture<ByteBuffer> answerHttpOn(int shard, ByteBuffer request) {
        HttpApi api = http;
        return api == null
                ? failedFuture(Errors.BROKER_NOT_AVAILABLE.exception("its HTTP API is off"))
                : api.answerForwarded(shard, request);
    }

    private void warnOfOpenListeners() {
        for (Listener listener : listeners()) {
            if (security.ofListener(listener.name()).allowsAnonymous() && !isLoopback(listener.host())) {
                LOG.warn(
                        "Anyone who reaches {} gets in without a login. To require one, see docs/security.md.",
                        listener);
            }
        }
        if (!httpListenerSecurity.authenticates()
                && !Objects.equals(httpConfig.port(), HttpConfig.OFF)
                && !isLoopback(httpConfig.host())) {
            LOG.warn(
                    "Anyone who reaches the HTTP API on {} gets in without a login. To require one, see docs/security.md.",
                    httpConfig.host());
        }
    }

    private static boolean isLoopback(String host) {
        InetAddress address = host.isEmpty() ? null : new InetSocketAddress(host, 0).getAddress();
        return address != null && address.isLoopbackAddress();
    }

    /** The Kafka listeners, with the ports that they are actually bound to. */
    List<Listener> listeners() {
        return requireNonNull(kafka, "The server does not listen yet").listeners();
    }

    OptionalInt httpPort() {
        return http == null ? OptionalInt.empty() : OptionalInt.of(http.port());
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (http != null) {
            http.close();
        }
        if (kafka != null) {
            kafka.close();
        }
        security.close();
    }
}
