package io.tarry.server.ops;

import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.store.env.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.protocol.Errors;

/**
 * The clock for due times in tests. It runs with the real clock, and can be advanced ahead of it. Sessions, transactions and retention stay on
 * the real clock, so advancing it expires nothing. Thread-safe.
 */
public final class TestClock implements Clock {
    private static final Duration MAX_LEAD = Duration.ofDays(365_000);
    private static final Duration RELEASE_TIMEOUT = Duration.ofSeconds(50);
    private static final long RUNNING = Long.MAX_VALUE;

    private final Clock real;
    private volatile long leadMs;

    /** While the clock is being advanced, it stands still at this time. A slow release would otherwise skip occurrences. */
    private volatile long stoppedAtMs = RUNNING;

    /** The lead that the clock has been told to reach. It is above {@link #leadMs} after an advance that ran out of time. Guarded by this. */
    private long wantedLeadMs;

    public TestClock(Clock real) {
        this.real = real;
    }

    @Override
    public long wallMs() {
        return Math.min(real.wallMs() + leadMs, stoppedAtMs);
    }

    @Override
    public long monotonicNs() {
        return real.monotonicNs();
    }

    @Override
    public long leadMs() {
        return leadMs;
    }

    /**
     * Advances the clock, and waits until all records that are then due can be read, unless a pause or a pace holds them back. On the way it
     * stops at each occurrence of a series, and at each record that could expire.
     *
     * @throws IllegalArgumentException if the step is negative or too long
     */
    public synchronized void advance(Duration step, List<TimerAdmin> shards) {
        addToWantedLead(step);
        long startNs = monotonicNs();
        long targetMs = real.wallMs() + wantedLeadMs;
        stoppedAtMs = wallMs();
        try {
            for (long stopMs = nextStopMs(shards, targetMs, startNs);
                    stoppedAtMs < targetMs;
                    stopMs = nextStopMs(shards, targetMs, startNs)) {
                stoppedAtMs = Math.max(stopMs, stoppedAtMs + 1);
                leadMs = Math.max(leadMs, stoppedAtMs - real.wallMs());
            }
            leadMs = wantedLeadMs;
        } finally {
            stoppedAtMs = RUNNING;
        }
    }

    private long nextStopMs(List<TimerAdmin> shards, long targetMs, long startNs) {
        return shards.stream()
                .mapToLong(timers -> nextStopMs(timers, targetMs, startNs))
                .min()
                .orElse(targetMs);
    }

    private long nextStopMs(TimerAdmin timers, long targetMs, long startNs) {
        Duration left = RELEASE_TIMEOUT.minusNanos(monotonicNs() - startNs);
        Optional<Long> stopMs = left.isNegative()
                ? Optional.empty()
                : Futures.await(
                        timers.nextClockStopMs(targetMs)
                                .thenApply(Optional::of)
                                .completeOnTimeout(Optional.empty(), left.toNanos(), TimeUnit.NANOSECONDS),
                        RELEASE_TIMEOUT.plusSeconds(1));
        return stopMs.orElseThrow(
                () -> Errors.REQUEST_TIMED_OUT.exception("The clock has moved to " + Instant.ofEpochMilli(stoppedAtMs)
                        + ", but due records are still being released. Advance it by 0 to go on."));
    }

    /** Advances the clock without waiting. Use it on a follower, which releases nothing. */
    public synchronized void jump(Duration step) {
        addToWantedLead(step);
        leadMs = wantedLeadMs;
    }

    /** Sets the clock back to the real time. */
    public synchronized void reset() {
        wantedLeadMs = 0;
        leadMs = 0;
    }

    private void addToWantedLead(Duration step) {
        if (step.isNegative() || step.compareTo(MAX_LEAD.minusMillis(wantedLeadMs)) > 0) {
            throw new IllegalArgumentException(
                    "The clock moves only forward, by " + MAX_LEAD.toDays() + " days in all.");
        }
        wantedLeadMs += step.toMillis();
    }
}
