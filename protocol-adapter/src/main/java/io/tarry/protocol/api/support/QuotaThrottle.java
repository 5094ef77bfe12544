package io.tarry.protocol.api.support;

import io.tarry.broker.access.Quotas;
import io.tarry.protocol.handler.Request;

/** Enforces quotas as Kafka does: the response has a throttle time, and the connection is paused for that long. */
public final class QuotaThrottle {
    private QuotaThrottle() {}

    /** Counts the bytes of a request or of its response, and returns the throttle time for the response. */
    public static int charge(Quotas quotas, String key, Request<?> request, long bytes) {
        int waitMs =
                quotas.isEmpty() ? 0 : quotas.charge(key, request.principal().getName(), request.clientId(), bytes);
        if (waitMs > 0) {
            request.pauseConnection(waitMs);
        }
        return waitMs;
    }

    /**
     * Caps a fetch's size at what the client's quota allows at once, so that one response cannot cause minutes of
     * throttling.
     */
    public static int limitFetch(Quotas quotas, Request<?> request, int askedBytes) {
        return quotas.isEmpty()
                ? askedBytes
                : Math.min(
                        askedBytes,
                        quotas.burstBytes(Quotas.FETCH, request.principal().getName(), request.clientId()));
    }
}
