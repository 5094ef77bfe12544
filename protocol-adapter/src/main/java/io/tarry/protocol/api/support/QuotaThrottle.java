package io.tarry.protocol.api.support;

import io.tarry.broker.access.Quotas;
import io.tarry.protocol.handler.Request;

/**
 * Holds clients to their quotas as Kafka does: the answer says how long to wait, and the connection waits that long.
 */
public final class QuotaThrottle {
    private QuotaThrottle() {}

    /** Counts the bytes of a request or of its answer, and returns the answer's throttle time. */
    public static int charge(Quotas quotas, String key, Request<?> request, long bytes) {
        int waitMs =
                quotas.isEmpty() ? 0 : quotas.charge(key, request.principal().getName(), request.clientId(), bytes);
        if (waitMs > 0) {
            request.pauseConnection(waitMs);
        }
        return waitMs;
    }

    /**
     * Lowers the size that a fetch asks for to what its quota allows at once, so that one answer cannot cost minutes of
     * waiting.
     */
    public static int limitFetch(Quotas quotas, Request<?> request, int askedBytes) {
        return quotas.isEmpty()
                ? askedBytes
                : Math.min(
                        askedBytes,
                        quotas.burstBytes(Quotas.FETCH, request.principal().getName(), request.clientId()));
    }
}
