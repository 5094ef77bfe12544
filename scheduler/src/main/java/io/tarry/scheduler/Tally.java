package io.tarry.scheduler;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.index.Timer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** What the scheduler has done since the start. Owned by its thread. */
final class Tally {
    private static final long WINDOW_NS = TimeUnit.MINUTES.toNanos(1);
    private static final int DIGITS = 2;

    long released;
    long cancelled;
    long replaced;
    long missedCancels;

    private Histogram lateMs = new Histogram(DIGITS);
    private Histogram earlierLateMs = new Histogram(DIGITS);
    private long windowStartNs;

    /** Forgets what recovery replayed. */
    void start(long nowNs) {
        released = 0;
        cancelled = 0;
        replaced = 0;
        missedCancels = 0;
        windowStartNs = nowNs;
    }

    void noteCancel(CancelEntry.Reason reason, boolean hit) {
        switch (reason) {
            case CANCEL_ID, CANCEL_HANDLE -> {
                cancelled += hit ? 1 : 0;
                missedCancels += hit ? 0 : 1;
            }
            case REPLACE_ID -> replaced += hit ? 1 : 0;
            case RELEASE_HANDLE -> released += hit ? 1 : 0;
        }
    }

    void noteRelease(List<Timer> timers, long releasedAtMs, long nowNs) {
        turnWindow(nowNs);
        released += timers.size();
        for (int from = 0, end = 0; from < timers.size(); from = end) {
            long dueMs = timers.get(from).dueMs();
            while (end < timers.size() && timers.get(end).dueMs() == dueMs) {
                end++;
            }
            lateMs.recordValueWithCount(releasedAtMs - dueMs, end - from);
        }
    }

    /** Of the releases in the last one to two minutes. */
    TimerStats.Lateness lateness(long nowNs) {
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
