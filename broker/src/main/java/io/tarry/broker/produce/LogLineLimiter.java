package io.tarry.broker.produce;

import io.tarry.store.env.Clock;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Allows one line of the log in ten seconds, so that a producer cannot flood it. Thread-safe. */
final class LogLineLimiter {
    private static final long INTERVAL_NS = TimeUnit.SECONDS.toNanos(10);

    private final Clock clock;
    private final AtomicLong nextLineNs;

    LogLineLimiter(Clock clock) {
        this.clock = clock;
        this.nextLineNs = new AtomicLong(clock.monotonicNs());
    }

    /** Whether the caller may write a line now. */
    boolean tryAcquire() {
        long nowNs = clock.monotonicNs();
        long dueNs = nextLineNs.get();
        return nowNs - dueNs >= 0 && nextLineNs.compareAndSet(dueNs, nowNs + INTERVAL_NS);
    }
}
