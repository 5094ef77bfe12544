package io.tarry.scheduler.release;

import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.scheduler.index.DueScan;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.CancelledTimerIndex;
import io.tarry.scheduler.pending.DamageLog;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.log.CommitLog;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Brings the records that fall due within the next minute into memory, on reader threads. Records that were written
 * days apart lie far apart, and reading each when it is due would make all but the first late. Owned by the release
 * thread.
 */
public final class TimerReadAhead {

    private static final long HORIZON_MS = 60_000;
    /** Starting a scan has a fixed cost, so the horizon is only moved on when it has fallen this far behind. */
    private static final long STRIDE_MS = 5000;

    private static final int SCAN_TIMERS = 8192;
    private static final int TASKS_PER_SCAN = 4;
    /** No more than this is read ahead, because pages that are read too early could be evicted again. */
    private static final long MAX_AHEAD_BYTES = 1L << 30;

    private static final int PAGE_BYTES = MappedFileQueue.PAGE_BYTES;

    /** The bytes that one scan has loaded. They count as read ahead until the scan's last timer is released. */
    private record Loaded(Timer last, long bytes) {}

    private final CommitLog log;
    private final PendingTimers pending;
    private final CancelledTimerIndex cancelled;
    private final DamageLog damage;
    private final Executor readers;
    private final TopicDelayRules.Lookup topics;
    private final AtomicInteger tasksInFlight = new AtomicInteger();
    private final Deque<Loaded> ahead = new ArrayDeque<>();
    private long aheadBytes;
    /** Every timer up to this point has been loaded, or was written so recently that it is still in memory. */
    private Timer frontier = Timer.point(0, 0);

    public TimerReadAhead(
            CommitLog log,
            PendingTimers pending,
            CancelledTimerIndex cancelled,
            TopicDelayRules.Lookup topics,
            DamageLog damage,
            Executor readers) {
        this.topics = topics;
        this.log = log;
        this.pending = pending;
        this.cancelled = cancelled;
        this.damage = damage;
        this.readers = readers;
    }

    /**
     * Starts to load the next records, and returns whether to call this again at once. When the loads have finished,
     * {@code wake} runs.
     */
    boolean advance(long nowMs, Runnable wake) throws IOException {
        Timer first = pending.due().peek();
        while (!ahead.isEmpty() && (first == null || ahead.getFirst().last().compareTo(first) < 0)) {
            aheadBytes -= ahead.removeFirst().bytes();
        }
        long untilMs = nowMs + HORIZON_MS;
        if (first == null
                || first.dueMs() > untilMs
                || frontier.dueMs() > untilMs) { // Nothing is due within the horizon, or the clock has stepped back.
            frontier = Timer.point(untilMs, Long.MAX_VALUE);
        }
        if (frontier.dueMs() > untilMs - STRIDE_MS && frontier.arrival() == Long.MAX_VALUE) {
            return false;
        }
        if (tasksInFlight.get() > 0 || aheadBytes > MAX_AHEAD_BYTES) {
            return false;
        }
        List<Timer> timers = onePerPage(scan(untilMs));
        ahead.add(new Loaded(
                frontier,
                timers.stream()
                        .mapToLong(timer -> Math.max(timer.bytes(), PAGE_BYTES))
                        .sum()));
        aheadBytes += ahead.getLast().bytes();
        int share = timers.size() / TASKS_PER_SCAN + 1;
        for (int from = 0; from < timers.size(); from += share) {
            load(timers.subList(from, Math.min(from + share, timers.size())), wake);
        }
        return timers.isEmpty();
    }

    /** Starts again from the first timer, because a topic that was left out may have been resumed. */
    void restart() {
        frontier = Timer.point(0, 0);
        ahead.clear();
        aheadBytes = 0;
    }

    private List<Timer> scan(long untilMs) throws IOException {
        var timers = new ArrayList<Timer>();
        // The backlog of a paused or paced topic is left out, or it would use up what may be read ahead for the other
        // topics.
        DueScan scan = pending.due().scan(topics::releasesOnTime, frontier, untilMs);
        for (int seen = 0; seen < SCAN_TIMERS; seen++) {
            Timer next = scan.next();
            if (next == null) {
                frontier = Timer.point(untilMs, Long.MAX_VALUE);
                break;
            }
            frontier = next;
            if (!cancelled.contains(next.position())) {
                timers.add(next);
            }
        }
        return timers;
    }

    /** Sorts timers by position, and leaves out those that end in a page which an earlier timer already loads. */
    private static List<Timer> onePerPage(List<Timer> timers) {
        timers.sort(Comparator.comparingLong(Timer::position));
        var kept = new ArrayList<Timer>();
        long lastPage = -1;
        for (Timer timer : timers) {
            long endPage = (timer.position() + timer.bytes()) / PAGE_BYTES;
            if (endPage > lastPage) {
                kept.add(timer);
                lastPage = endPage;
            }
        }
        return kept;
    }

    private void load(List<Timer> timers, Runnable wake) {
        tasksInFlight.incrementAndGet();
        readers.execute(() -> {
            try {
                for (Timer timer : timers) {
                    log.load(timer.position(), timer.bytes());
                }
            } catch (DamagedFileException e) {
                damage.found(e);
            } finally {
                if (tasksInFlight.decrementAndGet() == 0) {
                    wake.run();
                }
            }
        });
    }
}
