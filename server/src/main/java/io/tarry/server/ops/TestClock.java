package io.tarry.server.ops;

import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerStats;
import io.tarry.store.env.Clock;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.protocol.Errors;

/**
 * The clock for due times in tests. It runs with the real clock, and can be advanced ahead of it. Sessions,
 * transactions and retention stay on the real clock, so advancing it expires nothing. Thread-safe.
 */
public final class TestClock implements Clock {
    private static final Duration MAX_LEAD = Duration.ofDays(365_000);
    private static final Duration RELEASE_TIMEOUT = Duration.ofSeconds(50);
    private static final long POLL_NS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Clock real;
    private volatile long leadMs;

    public TestClock(Clock real) {
        this.real = real;
    }

    @Override
    public long wallMs() {
        return real.wallMs() + leadMs;
    }

    @Override
    public long monotonicNs() {
        return real.monotonicNs();
    }

    /**
     * Advances the clock, and waits until all records that are then due can be read, unless release is paused.
     *
     * @throws IllegalArgumentException if the step is negative or too long
     */
    public void advance(Duration step, TimerAdmin timers) {
        jump(step);
        long nowMs = wallMs();
        long startNs = monotonicNs();
        // Asking for the statistics also wakes the scheduler, which would otherwise sleep for up to a second.
        while (isBehind(Futures.await(timers.stats()), nowMs)) {
            if (monotonicNs() - startNs > RELEASE_TIMEOUT.toNanos()) {
                throw Errors.REQUEST_TIMED_OUT.exception(
                        "The clock has moved, but due records are still being released. Advance it by 0 to wait again.");
            }
            LockSupport.parkNanos(POLL_NS);
        }
    }

    /** Advances the clock without waiting. Use it on a follower, which releases nothing. */
    public synchronized void jump(Duration step) {
        if (step.isNegative() || step.compareTo(MAX_LEAD.minusMillis(leadMs)) > 0) {
            throw new IllegalArgumentException(
                    "The clock moves only forward, by " + MAX_LEAD.toDays() + " days in all.");
        }
        leadMs += step.toMillis();
    }

    private static boolean isBehind(TimerStats stats, long nowMs) {
        return !stats.paused() && stats.nextDueMs().orElse(Long.MAX_VALUE) <= nowMs;
    }
}
