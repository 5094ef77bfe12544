package io.tarry.store.monitor;

import io.tarry.store.env.Clock;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Records the durations of one kind of work on the log, and logs a warning when it is slow. Only one thread at a time
 * may call {@link #stop}.
 */
public final class Stopwatch {
    private static final Logger LOG = LoggerFactory.getLogger(Stopwatch.class);

    /**
     * The duration from which a warning is logged. It also limits the rate of warnings, since the timed operations
     * never overlap.
     */
    private static final long SLOW_NS = TimeUnit.SECONDS.toNanos(1);

    private final String work;
    private final Clock clock;
    private final DurationHistogram timings;

    public Stopwatch(String work, Clock clock, DurationHistogram timings) {
        this.work = work;
        this.clock = clock;
        this.timings = timings;
    }

    public void stop(long startNs) {
        long elapsedNs = clock.monotonicNs() - startNs;
        timings.record(elapsedNs);
        if (elapsedNs >= SLOW_NS) {
            LOG.warn(
                    "{} took {} ms. Look for a busy disk, or a machine short of memory or processors.",
                    work,
                    elapsedNs / 1_000_000);
        }
    }
}
