package io.tarry.protocol;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.socket.SocketChannel;
import io.tarry.protocol.connection.ClientConnection;
import io.tarry.protocol.connection.ClientFaultLog;
import io.tarry.protocol.connection.ConnectionContext;
import io.tarry.protocol.connection.TrafficCounters;
import io.tarry.protocol.handler.ApiRegistry;
import io.tarry.protocol.handler.ForwardedRequest;
import io.tarry.protocol.listener.BoundListeners;
import io.tarry.protocol.listener.ListenException;
import io.tarry.protocol.listener.Listener;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.protocol.login.LoginSession;
import io.tarry.protocol.net.BadInputException;
import io.tarry.protocol.net.ConnectionLimits;
import io.tarry.protocol.net.ConnectionMemory;
import io.tarry.protocol.net.RequestBudget;
import io.tarry.protocol.net.ServerThreads;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Serves Kafka's protocol on the configured listeners. Thread-safe.
 *
 * <p>It starts in two steps, {@link #bind} and {@link #serve}, so that a port that is in use is reported before any
 * slow startup work.
 */
public final class KafkaServer implements AutoCloseable {
    private static final long DRAIN_TIMEOUT_MS = 2000;

    private final TransportConfig config;
    private final ServerThreads threads;
    private final BoundListeners listeners;
    private final Set<ClientConnection> connections = ConcurrentHashMap.newKeySet();
    private final TrafficCounters traffic;
    private final ConnectionLimits limits;
    private volatile @Nullable ApiRegistry serving;
    private boolean closed;

    private KafkaServer(TransportConfig config, TrafficCounters traffic) {
        this.traffic = traffic;
        this.config = config;
        limits = new ConnectionLimits(config.maxConnections(), config.maxConnectionsPerAddress());
        threads = new ServerThreads(config.networkThreads());
        listeners = new BoundListeners(config, threads);
    }

    /** Binds the ports. Clients can connect from now on, but get no response until {@link #serve} is called. */
    public static KafkaServer bind(TransportConfig config, TrafficCounters traffic) throws ListenException {
        var server = new KafkaServer(config, traffic);
        try {
            server.listeners.bind();
            return server;
        } catch (ListenException | RuntimeException e) {
            server.close();
            throw e;
        }
    }

    /** The listeners with their bound ports, in the order of the {@code listeners} setting. */
    public synchronized List<Listener> listeners() {
        return listeners.listeners();
    }

    /**
     * The advertised {@code host:port} of each listener, by listener name. {@code ownHost} replaces a wildcard host.
     */
    public synchronized Map<String, String> advertised(String ownHost) {
        return listeners.listeners().stream()
                .map(config::advertisedFor)
                .map(each -> each.isWildcard() ? new Listener(each.name(), ownHost, each.port()) : each)
                .collect(Collectors.toMap(Listener::name, Listener::address));
    }

    /** Handles a {@link ForwardedRequest}. The handler runs on the calling thread, and may be slow. */
    public CompletableFuture<ByteBuffer> answerForwarded(ByteBuffer request) {
        return ForwardedRequest.answer(request, requireNonNull(serving), threads.nextLoop());
    }

    /**
     * Starts accepting connections and serving requests.
     *
     * @param sessions given a listener name and a new channel, sets up the channel and returns its login session
     */
    public synchronized void serve(ApiRegistry apis, BiFunction<String, Channel, LoginSession> sessions) {
        if (serving != null || closed) {
            throw new IllegalStateException("A server can be started only once.");
        }
        serving = apis;
        var shared = new ConnectionContext(
                config,
                apis,
                new RequestBudget(config.maxQueuedBytes()),
                new ConnectionMemory(config.heap().connectionBytes(), System::nanoTime),
                threads.worker(),
                new ClientFaultLog(System::nanoTime),
                traffic);
        listeners.accept((channel, advertised) -> open(channel, advertised, sessions, shared));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A connection's finished() future never fails.
    private void open(
            SocketChannel channel,
            Listener advertised,
            BiFunction<String, Channel, LoginSession> sessions,
            ConnectionContext shared) {
        InetSocketAddress address = requireNonNull(channel.remoteAddress());
        try {
            limits.enter(address.getAddress());
        } catch (BadInputException tooMany) {
            shared.faults().closing(address, tooMany);
            channel.unsafe().closeForcibly();
            return;
        }
        ClientConnection connection;
        try {
            connection = new ClientConnection(
                    channel, threads.nextLoop(), advertised, sessions.apply(advertised.name(), channel), shared);
        } catch (RuntimeException e) {
            limits.leave(address.getAddress());
            throw e;
        }
        connections.add(connection);
        connection.finished().thenRun(() -> {
            connections.remove(connection);
            limits.leave(address.getAddress());
        });
        connection.open();
    }

    /**
     * Stops reading, waits up to two seconds for the requests already received, and stops every thread. Close the
     * server before the components that complete its handlers' futures. Never call this from one of the server's own
     * threads.
     */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        listeners.close();
        connections.forEach(ClientConnection::drain);
        if (!awaitConnections()) {
            connections.forEach(ClientConnection::abort);
        }
        threads.close();
    }

    private boolean awaitConnections() {
        var all = CompletableFuture.allOf(
                connections.stream().map(ClientConnection::finished).toArray(CompletableFuture<?>[]::new));
        try {
            all.get(DRAIN_TIMEOUT_MS, TimeUnit.MILLISECONDS);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } catch (ExecutionException | TimeoutException e) {
            return false;
        }
    }
}
