package io.tarry.coordinator.share.state;

/**
 * The effective settings of a share group.
 *
 * @param maxLocks how many records of one partition the group's members may have acquired at once
 * @param offsetReset {@code earliest}, {@code latest}, or {@code by_duration:} and a duration
 * @param deadLetterTopic empty for none
 */
public record ShareRules(
        int lockMs,
        int maxLocks,
        int maxDeliveries,
        boolean mayRenew,
        boolean committedOnly,
        String offsetReset,
        long backoffMs,
        long maxBackoffMs,
        String deadLetterTopic,
        boolean copiesDeadRecords) {
    /** The upper bound of the setting for {@code maxLocks}. It also bounds the size of a log entry. */
    public static final int MAX_LOCKS = 10_000;

    /** Ten years. */
    public static final long MAX_BACKOFF_MS = 3650L * 24 * 60 * 60 * 1000;

    /**
     * The back-off after this many failed deliveries. If the maximum is below the initial back-off, the initial one
     * always applies.
     */
    long backoffMsAfter(int deliveries) {
        long doubledMs = (long) Math.scalb((double) backoffMs, deliveries - 1); // The cast saturates.
        return Math.max(backoffMs, Math.min(doubledMs, maxBackoffMs));
    }

    /**
     * Whether this is a record's last attempt, on which it is delivered alone. A record that crashes its consumer also
     * fails the records that were delivered with it, and those would otherwise run out of attempts too.
     */
    public boolean isLastAttempt(int attempt) {
        return attempt >= Math.max(3, maxDeliveries);
    }
}
