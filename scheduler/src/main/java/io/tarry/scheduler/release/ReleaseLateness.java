package io.tarry.scheduler.release;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.monitor.DurationHistogram;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** Measures how long after their due time records are released. Owned by the release thread. */
public final class ReleaseLateness {
    /** How long after their due time the records of the last one to two minutes were appended. */
    public record Summary(long records, long medianMs, long p99Ms, long maxMs) {}

    private static final long WINDOW_NS = TimeUnit.MINUTES.toNanos(1);

    private DurationHistogram lateMs = new DurationHistogram();
    private DurationHistogram earlierLateMs = new DurationHistogram();
    private long windowStartNs;

    ReleaseLateness(long nowNs) {
        windowStartNs = nowNs;
    }

    void note(List<Timer> timers, long releasedAtMs, long nowNs) {
        turnWindow(nowNs);
        for (int from = 0, end = 0; from < timers.size(); from = end) {
            long dueMs = timers.get(from).dueMs();
            while (end < timers.size() && timers.get(end).dueMs() == dueMs) {
                end++;
            }
            lateMs.record(releasedAtMs - dueMs, end - from);
        }
    }

    /** Sums up the releases of the last one to two minutes. */
    Summary summary(long nowNs) {
        turnWindow(nowNs);
        Histogram both = lateMs.snapshot();
        both.add(earlierLateMs.snapshot());
        return new Summary(
                both.getTotalCount(), both.getValueAtPercentile(50), both.getValueAtPercentile(99), both.getMaxValue());
    }

    private void turnWindow(long nowNs) {
        long windows = (nowNs - windowStartNs) / WINDOW_NS;
        if (windows > 0) {
            earlierLateMs = windows == 1 ? lateMs : new DurationHistogram();
            lateMs = new DurationHistogram();
            windowStartNs += windows * WINDOW_NS;
        }
    }
}
