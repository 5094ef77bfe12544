package io.tarry.store.queue;

import io.tarry.store.log.CommitLog;
import io.tarry.store.log.format.Entry;
import org.jspecify.annotations.Nullable;

/**
 * Records on the heap the offset from which a queue's batches are recent, and so are probably in the page cache.
 * Reading the queue's slots to find that out could itself wait for the disk, which is what the caller wants to avoid.
 *
 * <p>The mark is renewed when it is halfway to expiry, and the new mark keeps the previous one, so a reader that stays
 * near the end of the queue is always covered.
 */
record RecentOffsets(
        long offset,
        long position,
        long appendTimeMs,
        @Nullable RecentOffsets previous) {
    static final RecentOffsets NONE = new RecentOffsets(Long.MAX_VALUE, 0, 0, null);

    private static final long RECENT_BYTES = 256L << 20;
    private static final long RECENT_MS = 60_000;

    boolean covers(long wantedOffset, CommitLog log, long nowMs) {
        if (wantedOffset < offset) {
            return previous != null && previous.covers(wantedOffset, log, nowMs);
        }
        return log.end() - position <= RECENT_BYTES
                && nowMs - appendTimeMs <= RECENT_MS
                && position >= log.packed().endPosition();
    }

    boolean isDueForRenewal(Entry entry) {
        return offset == Long.MAX_VALUE
                || entry.bodyPosition() - position > RECENT_BYTES / 2
                || entry.appendTimeMs() - appendTimeMs > RECENT_MS / 2;
    }

    RecentOffsets renewedAt(Entry entry, long baseOffset) {
        var kept = new RecentOffsets(offset, position, appendTimeMs, null);
        return new RecentOffsets(baseOffset, entry.bodyPosition(), entry.appendTimeMs(), kept);
    }
}
