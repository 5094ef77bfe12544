package io.tarry.store.env;

/** The two kinds of time. Records fall due by the wall clock; time-outs run on the monotonic one. */
public interface Clock {
    /** Milliseconds since 1970. May step in either direction. */
    long wallMs();

    /** Nanoseconds from an arbitrary origin. Never steps back. */
    long monotonicNs();
}
