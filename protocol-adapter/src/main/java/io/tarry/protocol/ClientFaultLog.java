package io.tarry.protocol;

import io.netty.util.NetUtil;
import io.tarry.protocol.net.BadInputException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.apache.kafka.common.protocol.ApiKeys;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs what clients can cause at will, so that they can neither flood the log nor forge its lines. Thread-safe. */
final class ClientFaultLog {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaServer.class);
    private static final long QUIET_NS = TimeUnit.SECONDS.toNanos(10);
    private static final int MAX_CLIENT_ID_CHARS = 100;

    private final LongSupplier clockNs;
    private final Map<String, Line> lastLineByKind = new HashMap<>();

    private static final class Line {
        final long atNs;
        long repeats;

        Line(long atNs) {
            this.atNs = atNs;
        }
    }

    ClientFaultLog(LongSupplier clockNs) {
        this.clockNs = clockNs;
    }

    void closing(InetSocketAddress client, BadInputException fault) {
        String suffix = admit(fault.kind());
        if (suffix != null) {
            LOG.warn(
                    "Closing the connection from {}: {}{}",
                    NetUtil.toSocketAddressString(client),
                    fault.getMessage(),
                    suffix);
        }
    }

    /** Clients that are killed, or whose network fails, end their connections this way. */
    void lost(InetSocketAddress client, IOException cause) {
        String suffix = admit("lost");
        if (suffix != null) {
            LOG.info(
                    "Lost the connection from {}: {}.{}",
                    NetUtil.toSocketAddressString(client),
                    cause.getMessage(),
                    suffix);
        }
    }

    void failed(InetSocketAddress client, String clientId, ApiKeys api, Throwable failure) {
        String suffix = admit(api.name + failure.getClass().getName());
        if (suffix != null) {
            LOG.error(
                    "A {} request from {} (client id \"{}\") failed unexpectedly.{}",
                    api.name,
                    NetUtil.toSocketAddressString(client),
                    printable(clientId),
                    suffix,
                    failure);
        }
    }

    /** Null to stay quiet, or else what to say of the lines left out. */
    private synchronized @Nullable String admit(String kind) {
        long nowNs = clockNs.getAsLong();
        Line last = lastLineByKind.get(kind);
        if (last != null && nowNs - last.atNs < QUIET_NS) {
            last.repeats++;
            return null;
        }
        lastLineByKind.put(kind, new Line(nowNs));
        return last == null || last.repeats == 0 ? "" : " (" + last.repeats + " more like this were not logged.)";
    }

    static String printable(String text) {
        return text.substring(0, Math.min(text.length(), MAX_CLIENT_ID_CHARS))
                .replaceAll("[\\p{C}\\p{Zl}\\p{Zp}\"]", "?");
    }
}
