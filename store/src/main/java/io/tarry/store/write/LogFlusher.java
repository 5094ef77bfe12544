package io.tarry.store.write;

import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.log.CommitLog;
import io.tarry.store.monitor.DurationHistogram;
import io.tarry.store.monitor.Stopwatch;
import io.tarry.store.recovery.UncleanStopFile;
import java.io.IOException;
import java.util.concurrent.TimeUnit;

/**
 * The agent that flushes the log: at once when a frame requires it, and otherwise one flush interval after the first
 * unflushed append. Frames that are appended during one flush share the next flush (group commit).
 */
public final class LogFlusher extends Agent {
    private final CommitLog log;
    private final UncleanStopFile marker;
    private final Clock clock;
    private final Stopwatch stopwatch;
    private final DiskWatchdog.Activity activity;
    private final long intervalNs;
    private final Runnable onFlushed;

    private volatile long awaitedEnd;

    /** Whether the flusher is sleeping with no deadline, and so must be woken by the next append. */
    private volatile boolean idle = true;

    private long dirtySinceNs;

    public LogFlusher(
            CommitLog log,
            UncleanStopFile marker,
            Clock clock,
            long intervalMs,
            DurationHistogram timings,
            DiskWatchdog.Activity activity,
            Runnable onFlushed) {
        this.activity = activity;
        this.stopwatch = new Stopwatch("A flush", clock, timings);
        this.log = log;
        this.marker = marker;
        this.clock = clock;
        this.intervalNs = TimeUnit.MILLISECONDS.toNanos(intervalMs);
        this.onFlushed = onFlushed;
    }

    /** Called by the writer after it has published a frame. */
    void appended(long end, boolean awaited) {
        if (awaited) {
            awaitedEnd = end;
        }
        if (awaited || idle) {
            wake();
        }
    }

    @Override
    public long work() throws IOException {
        long nowNs = clock.monotonicNs();
        if (log.flushedEnd() == log.end()) {
            idle = true;
            // Check again, because an append that came just before the flag was set did not wake this agent.
            return log.flushedEnd() == log.end() ? IDLE : BUSY;
        }
        if (idle) {
            idle = false;
            dirtySinceNs = nowNs;
        }
        long waitNs = intervalNs - (nowNs - dirtySinceNs);
        if (waitNs > 0 && awaitedEnd <= log.flushedEnd()) {
            return waitNs;
        }
        dirtySinceNs = nowNs;
        flush();
        return BUSY;
    }

    /** Flushes on the calling thread. */
    public synchronized void flush() throws IOException {
        long startNs = clock.monotonicNs();
        activity.begin();
        try {
            log.flush();
            stopwatch.stop(startNs);
            onFlushed.run();
            marker.note(log.flushedEnd());
        } finally {
            activity.end();
        }
    }

    /** Durably truncates the log at a position. */
    public synchronized void cutAfter(long position) throws IOException {
        marker.lowerTo(Math.min(position, log.flushedEnd()));
        log.cutAfter(position);
    }
}
