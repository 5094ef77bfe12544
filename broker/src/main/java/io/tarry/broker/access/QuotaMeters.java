package io.tarry.broker.access;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import org.jspecify.annotations.Nullable;

/** Measures each client's recent byte rate on this node. The rate limits are in {@link Quotas}. Thread-safe. */
public final class QuotaMeters {
    private static final int METER_HEAP_BYTES = 256;

    /**
     * Identifies the clients that share one bucket. The user or client id is empty if the quota's entity omits that
     * part.
     */
    record Account(String key, String user, String clientId) {}

    private final Clock clock;
    private final long maxBytes;
    private @Nullable Cache<Account, LeakyBucket> meters;

    public QuotaMeters(Environment env) {
        clock = env.clock();
        maxBytes = env.heap().cacheBytes();
    }

    /** Counts the bytes, and returns how many milliseconds the client must wait to be within its quota again. */
    int charge(Account account, long bytes, long bytesPerSecond, int burstSeconds) {
        return meters().get(account, created -> new LeakyBucket())
                .charge(bytes, bytesPerSecond, burstSeconds, clock.monotonicNs());
    }

    /** The cache is built at its first use, so that a broker without quotas does not load its classes. */
    private synchronized Cache<Account, LeakyBucket> meters() {
        if (meters == null) {
            meters = Caffeine.newBuilder()
                    .maximumWeight(maxBytes)
                    .<Account, LeakyBucket>weigher((account, meter) -> METER_HEAP_BYTES
                            + 2 * (account.user().length() + account.clientId().length()))
                    .executor(Runnable::run)
                    .build();
        }
        return meters;
    }
}
