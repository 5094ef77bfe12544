package io.tarry.scheduler;

import io.tarry.scheduler.index.Timer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** Measures how long after their due time records are released. Owned by the release thread. */
final class ReleaseLateness {
    private static final long WINDOW_NS = TimeUnit.MINUTES.toNanos(1);
    private static final int DIGITS = 2;

    private Histogram lateMs = new Histogram(DIGITS);
    private Histogram earlierLateMs = new Histogram(DIGITS);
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
            lateMs.recordValueWithCount(releasedAtMs - dueMs, end - from);
        }
    }

    /** Sums up the releases of the last one to two minutes. */
    TimerStats.Lateness summary(long nowNs) {
        turnWindow(nowNs);
        Histogram both = lateMs.copy();
        both.add(earlierLateMs);
        return new TimerStats.Lateness(
                both.getTotalCount(), both.getValueAtPercentile(50), both.getValueAtPercentile(99), both.getMaxValue());
    }

    private void turnWindow(long nowNs) {
        long windows = (nowNs - windowStartNs) / WINDOW_NS;
        if (windows > 0) {
            earlierLateMs = windows == 1 ? lateMs : new Histogram(DIGITS);
            lateMs = new Histogram(DIGITS);
            windowStartNs += windows * WINDOW_NS;
        }
    }
}
