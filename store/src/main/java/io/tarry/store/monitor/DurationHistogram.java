package io.tarry.store.monitor;

import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.AtomicHistogram;
import org.HdrHistogram.Histogram;

/**
 * Counts durations, to two significant digits, in whichever unit its owner chooses. Recording neither allocates nor
 * locks. Thread-safe.
 */
public final class DurationHistogram {
    /** About five hours in nanoseconds, or 500 years in milliseconds. A longer duration is recorded as this value. */
    private static final long MAX_DURATION = 1L << 44;

    private static final int SIGNIFICANT_DIGITS = 2;

    private final Histogram counts = new AtomicHistogram(MAX_DURATION, SIGNIFICANT_DIGITS);
    private final LongAdder sum = new LongAdder();

    public void record(long duration) {
        record(duration, 1);
    }

    /** Counts the same duration several times. */
    public void record(long duration, int times) {
        counts.recordValueWithCount(Math.min(Math.max(duration, 0), MAX_DURATION), times);
        sum.add(duration * times);
    }

    /** The exact sum of all durations. */
    public long sum() {
        return sum.sum();
    }

    /** A copy of the counts so far, from which to read percentiles or buckets. */
    public Histogram snapshot() {
        var copy = new Histogram(MAX_DURATION, SIGNIFICANT_DIGITS);
        // Copy bucket by bucket. Histogram.add could miss or double a count that another thread records meanwhile.
        for (long value = 0; value <= counts.getMaxValue(); value = counts.nextNonEquivalentValue(value)) {
            long count = counts.getCountAtValue(value);
            if (count > 0) {
                copy.recordValueWithCount(value, count);
            }
        }
        return copy;
    }
}
