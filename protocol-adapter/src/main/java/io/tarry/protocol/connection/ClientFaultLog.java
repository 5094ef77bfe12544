package io.tarry.protocol.connection;

import io.netty.util.NetUtil;
import io.tarry.protocol.net.BadInputException;
import io.tarry.store.monitor.ThrottledLog;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.apache.kafka.common.protocol.ApiKeys;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs the faults that clients can cause at will. It throttles the messages and sanitizes client-supplied text, so that
 * clients can neither flood the log nor forge log lines. Thread-safe.
 */
public final class ClientFaultLog {
    private static final Logger LOG = LoggerFactory.getLogger(ClientFaultLog.class);
    private static final int MAX_CLIENT_ID_CHARS = 100;

    private final LongSupplier clockNs;

    /** Each kind of fault is throttled separately, so that a frequent one cannot hide the others. */
    private final Map<String, ThrottledLog> byKind = new ConcurrentHashMap<>();

    public ClientFaultLog(LongSupplier clockNs) {
        this.clockNs = clockNs;
    }

    public void closing(InetSocketAddress client, BadInputException fault) {
        logOf(fault.kind())
                .warn("Closing the connection from {}: {}", NetUtil.toSocketAddressString(client), fault.getMessage());
    }

    /** Logs a connection that ended with an I/O error, as when a client is killed or its network fails. */
    void lost(InetSocketAddress client, IOException cause) {
        logOf("lost")
                .info("Lost the connection from {}: {}.", NetUtil.toSocketAddressString(client), cause.getMessage());
    }

    void failed(InetSocketAddress client, String clientId, ApiKeys api, Throwable failure) {
        logOf(api.name + failure.getClass().getName())
                .error(
                        "A {} request from {} (client id \"{}\") failed unexpectedly.",
                        api.name,
                        NetUtil.toSocketAddressString(client),
                        printable(clientId),
                        failure);
    }

    private ThrottledLog logOf(String kind) {
        return byKind.computeIfAbsent(kind, first -> new ThrottledLog(LOG, clockNs));
    }

    static String printable(String text) {
        return text.substring(0, Math.min(text.length(), MAX_CLIENT_ID_CHARS))
                .replaceAll("[\\p{C}\\p{Zl}\\p{Zp}\"]", "?");
    }
}
