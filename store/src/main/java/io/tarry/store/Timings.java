package io.tarry.store;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/** Counts durations in fixed buckets, without allocating or locking. Thread-safe. */
public final class Timings {
    /** The first bucket ends here, and each later one at four times the one before, up to about 16 s. */
    private static final long FIRST_BOUND_NS = 62_500;

    /** The last has no bound. */
    public static final int BUCKETS = 11;

    private final AtomicLongArray counts = new AtomicLongArray(BUCKETS);
    private final AtomicLong totalNs = new AtomicLong();

    public static long boundNs(int bucket) {
        return FIRST_BOUND_NS << (2 * bucket);
    }

    public void record(long elapsedNs) {
        int bucket = 0;
        while (bucket < BUCKETS - 1 && elapsedNs > boundNs(bucket)) {
            bucket++;
        }
        counts.incrementAndGet(bucket);
        totalNs.addAndGet(elapsedNs);
    }

    public long count(int bucket) {
        return counts.get(bucket);
    }

    public long totalNs() {
        return totalNs.get();
    }
}
