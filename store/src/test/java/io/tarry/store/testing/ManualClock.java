package io.tarry.store.testing;

import io.tarry.store.env.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;

/** A clock that moves only when a test advances it. */
public final class ManualClock implements Clock {
    public static final long START_MS = Instant.parse("2027-01-01T00:00:00Z").toEpochMilli();

    private long monotonicNs;
    private long wallMsAtOrigin = START_MS;

    @Override
    public long wallMs() {
        return wallMsAtOrigin + TimeUnit.NANOSECONDS.toMillis(monotonicNs);
    }

    @Override
    public long monotonicNs() {
        return monotonicNs;
    }

    /** Lets time pass on both clocks. */
    public void advance(Duration time) {
        if (time.isNegative()) {
            throw new IllegalArgumentException("Time cannot pass backwards. Use stepWall to set the wall clock back.");
        }
        monotonicNs += time.toNanos();
    }

    /** Sets the wall clock forwards or back, as an operator or a time daemon does. No time passes. */
    public void stepWall(Duration step) {
        wallMsAtOrigin += step.toMillis();
    }
}
