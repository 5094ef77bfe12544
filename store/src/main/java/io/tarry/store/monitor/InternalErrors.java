package io.tarry.store.monitor;

import io.tarry.store.env.Clock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Logs and counts unexpected exceptions that the broker survives because they left its state unchanged. Each one is a
 * bug in Tarry. Thread-safe.
 */
public final class InternalErrors {
    private final ThrottledLog log;
    private volatile @Nullable Throwable last;

    InternalErrors(Clock clock) {
        log = new ThrottledLog(LoggerFactory.getLogger(InternalErrors.class), clock::monotonicNs);
    }

    /** Logs and counts a failure. {@code work} names what failed, such as "A write". */
    public void report(String work, Throwable failure) {
        last = failure;
        log.error("{} failed unexpectedly. The broker goes on. Please report this as a bug.", work, failure);
    }

    /** The number of errors that have been reported since the start. */
    public long count() {
        return log.count();
    }

    public Optional<Throwable> last() {
        return Optional.ofNullable(last);
    }
}
