package io.tarry.store.env;

/** The wall clock and the monotonic clock. Due times use the wall clock, and timeouts use the monotonic one. */
public interface Clock {
    /** Milliseconds since 1970. May step in either direction. */
    long wallMs();

    /** Nanoseconds from an arbitrary origin. Never steps back. */
    long monotonicNs();

    /** Returns how far {@link #wallMs} is ahead of real time. Only a clock that a test has advanced is ahead. */
    default long leadMs() {
        return 0;
    }
}
