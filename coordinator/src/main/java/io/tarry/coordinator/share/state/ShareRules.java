package io.tarry.coordinator.share.state;

/**
 * What a group's settings come to.
 *
 * @param maxLocks how many records of one partition its workers may hold at once
 * @param offsetReset {@code earliest}, {@code latest} or {@code by_duration:} and a duration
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
    /** No setting allows more, which bounds the size of an entry. */
    public static final int MAX_LOCKS = 10_000;

    /** Ten years. */
    public static final long MAX_BACKOFF_MS = 3650L * 24 * 60 * 60 * 1000;

    /** How long a record waits after it has failed this often. A maximum below the first pause leaves it constant. */
    long backoffMsAfter(int deliveries) {
        long doubledMs = (long) Math.scalb((double) backoffMs, deliveries - 1); // The cast saturates.
        return Math.max(backoffMs, Math.min(doubledMs, maxBackoffMs));
    }

    /** A record that kills its worker takes down those that came with it. So each has its last attempt to itself. */
    public boolean isLastAttempt(int attempt) {
        return attempt >= Math.max(3, maxDeliveries);
    }
}
