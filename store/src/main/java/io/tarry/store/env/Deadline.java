package io.tarry.store.env;

import java.time.Duration;

/** A point in the near future on the monotonic clock. A new deadline has already passed. Thread-safe. */
public final class Deadline {
    private final Clock clock;
    private volatile long atNs;

    public Deadline(Clock clock) {
        this.clock = clock;
        atNs = clock.monotonicNs();
    }

    /** Moves the deadline to this long from now. */
    public void setAfter(Duration time) {
        atNs = clock.monotonicNs() + time.toNanos();
    }

    public boolean hasPassed() {
        return clock.monotonicNs() - atNs >= 0;
    }
}
