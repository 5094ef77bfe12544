package io.tarry.protocol.listener;

import static java.util.Objects.requireNonNull;
import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.Range.atLeast;
import static org.apache.kafka.common.config.ConfigDef.Range.between;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.LONG;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.tarry.protocol.KafkaServer;
import io.tarry.store.memory.HeapLimits;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.auth.SecurityProtocol;

/** The settings of a {@link KafkaServer}. Immutable. */
public final class TransportConfig {
    public static final String LISTENERS = "listeners";
    public static final String ADVERTISED_LISTENERS = "advertised.listeners";
    public static final String LISTENER_PROTOCOLS = "listener.security.protocol.map";
    public static final String NETWORK_THREADS = "num.network.threads";
    public static final String MAX_REQUEST_BYTES = "socket.request.max.bytes";
    public static final String MAX_QUEUED_BYTES = "queued.max.request.bytes";
    public static final String MAX_CONNECTIONS = "max.connections";
    public static final String MAX_CONNECTIONS_PER_ADDRESS = "max.connections.per.ip";
    public static final String MAX_IDLE_MS = "connections.max.idle.ms";
    public static final String MAX_STALL_MS = "connections.max.stall.ms";
    public static final String SEND_BUFFER_BYTES = "socket.send.buffer.bytes";
    public static final String RECEIVE_BUFFER_BYTES = "socket.receive.buffer.bytes";

    public static final String DEFAULT_LISTENER = "PLAINTEXT://127.0.0.1:9092";

    private static final int MIB = 1024 * 1024;

    private final Map<String, Object> values;
    private final ListenerConfig listeners;
    private final HeapLimits heap;

    /**
     * Reads the transport's settings from {@code settings}, and ignores any others.
     *
     * @throws ConfigException if one is wrong
     */
    public TransportConfig(Map<String, ?> settings) {
        this(settings, HeapLimits.ofThisJvm());
    }

    TransportConfig(Map<String, ?> settings, HeapLimits heap) {
        this.heap = heap;
        values = definition().parse(settings);
        listeners = new ListenerConfig(text(LISTENERS), text(ADVERTISED_LISTENERS), text(LISTENER_PROTOCOLS));
    }

    public static ConfigDef definition() {
        // The other half of the cores is for the log's writer and the kernel.
        int networkThreads = Math.max(1, Math.min(8, Runtime.getRuntime().availableProcessors() / 2));
        // Requests are kept in direct memory, which the JVM limits to the heap's size. The rest of that is needed for
        // the connections' allowances and for buffer pooling.
        long queuedBytes = Math.min(128L * MIB, HeapLimits.ofThisJvm().heapBytes() / 8);
        return new ConfigDef()
                .define(LISTENERS, STRING, DEFAULT_LISTENER, HIGH, """
                        Where to listen: comma-separated NAME://host:port. An empty host or 0.0.0.0 means every \
                        interface, and port 0 picks a free port. A name is PLAINTEXT, SSL, \
                        SASL_PLAINTEXT or SASL_SSL, or one in listener.security.protocol.map.""")
                .define(ADVERTISED_LISTENERS, STRING, "", HIGH, """
                        The address that the clients of each named listener are told to use, where that differs from \
                        the one it binds, as behind a port mapping. By default a listener advertises its own host, \
                        or, if it binds every interface, the address on which the client reached it.""")
                .define(LISTENER_PROTOCOLS, STRING, "", LOW, """
                        The protocol of each listener that is not named after one: comma-separated NAME:PROTOCOL.""")
                .define(NETWORK_THREADS, INT, networkThreads, between(1, 1024), MEDIUM, """
                        The threads that read, handle and answer requests. The default is half the cores, \
                        from 1 to 8.""")
                .define(MAX_REQUEST_BYTES, INT, 100 * MIB, between(1, 1024 * MIB), MEDIUM, """
                        The largest request. A connection that declares a larger one is closed.""")
                .define(MAX_QUEUED_BYTES, LONG, queuedBytes, atLeast(-1), MEDIUM, """
                        The memory for received requests, beyond 64 KiB for each connection. When it is used up, \
                        connections that need more are not read, except that one at a time may finish its request. \
                        The default is 128 MiB, or an eighth of the heap if that is less. -1 or 0 means no limit.""")
                .define(
                        MAX_CONNECTIONS,
                        INT,
                        100_000,
                        atLeast(1),
                        MEDIUM,
                        "The most connections of all listeners, and never more than one for each 64 KiB of heap. One more is closed at once.")
                .define(
                        MAX_CONNECTIONS_PER_ADDRESS,
                        INT,
                        100_000,
                        atLeast(1),
                        MEDIUM,
                        "The same for each client address.")
                .define(MAX_IDLE_MS, LONG, 600_000L, atLeast(-1), MEDIUM, """
                        A connection with no traffic for this long is closed. -1 or 0 means never.""")
                .define(MAX_STALL_MS, LONG, 30_000L, atLeast(1), LOW, """
                        A connection that holds part of queued.max.request.bytes is closed if, in about this long, \
                        it neither starts a request nor moves 64 KiB.""")
                .define(SEND_BUFFER_BYTES, INT, -1, atLeast(-1), LOW, """
                        Each socket's send buffer. -1 lets the operating system tune it.""")
                .define(RECEIVE_BUFFER_BYTES, INT, -1, atLeast(-1), LOW, """
                        Each socket's receive buffer. -1 lets the operating system tune it.""");
    }

    public List<Listener> listeners() {
        return listeners.all();
    }

    public Listener advertisedFor(Listener bound) {
        return listeners.advertisedFor(bound);
    }

    /** The security protocol of each listener by name, in the order of the {@code listeners} setting. */
    public Map<String, SecurityProtocol> protocols() {
        return listeners.protocols();
    }

    public int maxConnections() {
        return (int) Math.min(number(MAX_CONNECTIONS).intValue(), heap.connections());
    }

    public HeapLimits heap() {
        return heap;
    }

    public int maxConnectionsPerAddress() {
        return number(MAX_CONNECTIONS_PER_ADDRESS).intValue();
    }

    public int networkThreads() {
        return number(NETWORK_THREADS).intValue();
    }

    public int maxRequestBytes() {
        return number(MAX_REQUEST_BYTES).intValue();
    }

    public long maxQueuedBytes() {
        return optionalLimit(MAX_QUEUED_BYTES);
    }

    public long maxIdleMs() {
        return optionalLimit(MAX_IDLE_MS);
    }

    public long maxStallMs() {
        return number(MAX_STALL_MS).longValue();
    }

    int sendBufferBytes() {
        return number(SEND_BUFFER_BYTES).intValue();
    }

    int receiveBufferBytes() {
        return number(RECEIVE_BUFFER_BYTES).intValue();
    }

    private long optionalLimit(String name) {
        long limit = number(name).longValue();
        return limit > 0 ? limit : Long.MAX_VALUE;
    }

    private Number number(String name) {
        return (Number) requireNonNull(values.get(name));
    }

    private String text(String name) {
        return (String) requireNonNull(values.get(name));
    }
}
