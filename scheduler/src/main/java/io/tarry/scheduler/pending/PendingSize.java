package io.tarry.scheduler.pending;

/** A number of timers, and the bytes that their entries take in the log. */
public record PendingSize(long timers, long bytes) {
    public static final PendingSize NONE = new PendingSize(0, 0);

    /** The bytes can be slightly off after an upgrade or damage, so they are kept from going below zero or outlasting the timers. */
    PendingSize minus(PendingSize other) {
        return timers <= other.timers ? NONE : new PendingSize(timers - other.timers, Math.max(bytes - other.bytes, 0));
    }
}
