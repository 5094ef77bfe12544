package io.tarry.scheduler.release;

import io.tarry.scheduler.entry.CursorEntry;
import io.tarry.scheduler.entry.ReleaseCursor;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.scheduler.index.DueIndex;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.PendingTimers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the timers of each release step. It leaves a paused topic alone, keeps a paced one to its pace, and lets topics with a backlog take
 * turns. None of that costs anything for the timers that stay behind, because it only suspends their topic in the {@link DueIndex}. Owned by the
 * release thread.
 */
final class DueSelector {
    /** A paced topic is released no more often than this, so that a fast pace does not make a frame for each millisecond. */
    private static final long MIN_PACE_STEP_MS = 10;

    /** No pace waits for longer than this, unless the clock has stepped back. */
    private static final long MAX_PACE_WAIT_MS = 1000;

    private record Wakeup(long atMs, int topic) {}

    /** What one step releases for one topic. */
    private static final class Total {
        int timers;
        long bytes;
        long lastDueMs;
    }

    private final PendingTimers pending;
    private final DueIndex due;
    private final TopicDelayRules.Lookup topics;
    private final DueRecordSource records;
    private final Map<Integer, ReleasePace> paces = new HashMap<>();
    private final PriorityQueue<Wakeup> wakeups = new PriorityQueue<>(Comparator.comparingLong(Wakeup::atMs));

    /** The topics that have filled a step, and now wait until every other topic has had a turn. */
    private final List<Integer> hadTurn = new ArrayList<>();

    /** The relayed topics whose first timer is due after the horizon. */
    private final List<Integer> beyondHorizon = new ArrayList<>();

    private long horizonMs = Long.MAX_VALUE;

    DueSelector(PendingTimers pending, TopicDelayRules.Lookup topics, DueRecordSource records) {
        this.pending = pending;
        this.due = pending.due();
        this.topics = topics;
        this.records = records;
    }

    /** Makes the next step look at a topic's settings again. */
    void settingsChanged(int topic) {
        paces.remove(topic);
        due.resume(topic);
    }

    /** Lets relayed topics release the timers that are due up to this time, and no later ones. */
    void setHorizon(long dueMs) {
        horizonMs = dueMs;
        beyondHorizon.forEach(due::resume);
        beyondHorizon.clear();
    }

    boolean waitsForHorizon() {
        return !beyondHorizon.isEmpty();
    }

    /** Returns when {@link #take} next has anything to do, or {@link Long#MAX_VALUE}. */
    long nextReleaseMs(long nowMs) {
        while (!wakeups.isEmpty()
                && (wakeups.element().atMs() <= nowMs || wakeups.element().atMs() > nowMs + MAX_PACE_WAIT_MS)) {
            due.resume(wakeups.remove().topic());
        }
        Timer first = due.peek();
        if (first == null || first.dueMs() > nowMs) {
            first = startNextRound();
        }
        return Math.min(first == null ? Long.MAX_VALUE : first.dueMs(), nextPacedMs());
    }

    /** Returns when the first topic that waits for its pace may go on, or {@link Long#MAX_VALUE}. */
    long nextPacedMs() {
        return wakeups.isEmpty() ? Long.MAX_VALUE : wakeups.element().atMs();
    }

    private @Nullable Timer startNextRound() {
        hadTurn.forEach(due::resume);
        hadTurn.clear();
        return due.peek();
    }

    /**
     * Takes pending timers that are due out of the index. Each topic's timers are in order.
     *
     * @param byTopic whether each topic has a cursor of its own. If not, the timers of all topics are taken in one order, without a gap.
     */
    List<Timer> take(long nowMs, long stepBytes, boolean byTopic) throws IOException {
        var taken = new ArrayList<Timer>();
        long roomBytes = stepBytes;
        int topic = -1;
        TopicDelayRules rules = null;
        for (Timer next; (next = due.peek()) != null && next.dueMs() <= nowMs; ) {
            if (next.topic() != topic) {
                topic = next.topic();
                rules = topics.rulesOf(topic);
            }
            boolean isPending = rules != null && pending.isPending(next);
            long bytes = (isPending ? next.bytes() : 0L) + TimerEntry.MAX_RELEASE_GROWTH_BYTES;
            if (rules == null) {
                due.removeAll(topic);
                paces.remove(topic);
            } else if (byTopic && rules.paused()) {
                due.suspend(topic);
            } else if (byTopic && rules.isRelayed() && next.dueMs() > horizonMs) {
                due.suspend(topic);
                beyondHorizon.add(topic);
            } else if (bytes > roomBytes && roomBytes < stepBytes) {
                endTurn(taken.isEmpty() ? topic : taken.get(taken.size() - 1).topic(), byTopic);
                break;
            } else if (!isPending || !byTopic || !rules.isPaced() || isWithinPace(next, rules, nowMs)) {
                roomBytes -= bytes;
                due.removeFirst(topic);
                if (isPending) {
                    taken.add(next);
                }
            }
        }
        return taken;
    }

    private void endTurn(int topic, boolean byTopic) {
        if (byTopic && !due.isSuspended(topic)) {
            due.suspend(topic);
            hadTurn.add(topic);
        }
    }

    /** Returns whether a timer may be taken now, and otherwise suspends its topic. A record that has expired is only dropped, so it need not wait. */
    private boolean isWithinPace(Timer timer, TopicDelayRules rules, long nowMs) {
        ReleasePace pace = paces.computeIfAbsent(timer.topic(), topic -> new ReleasePace(rules.maxPerSecond()));
        if (pace.allows(nowMs)) {
            pace.noteRelease();
            return true;
        }
        if (records.hasExpired(timer, nowMs)) {
            return true;
        }
        due.suspend(timer.topic());
        wakeups.add(new Wakeup(Math.max(pace.nextMs(), nowMs + MIN_PACE_STEP_MS), timer.topic()));
        return false;
    }

    /** Returns the cursors that mark some timers as done. They must be the last that {@link #take} returned, less any that were cancelled. */
    CursorEntry cursorsFor(List<Timer> timers, long nowMs, boolean byTopic) {
        var totals = new LinkedHashMap<Integer, Total>();
        for (int from = 0, end = 0; from < timers.size(); from = end) {
            int topic = timers.get(from).topic();
            Total total = totals.computeIfAbsent(topic, first -> new Total());
            for (; end < timers.size() && timers.get(end).topic() == topic; end++) {
                total.timers++;
                total.bytes += timers.get(end).bytes();
                total.lastDueMs = timers.get(end).dueMs();
            }
        }
        ReleaseCursor shared =
                byTopic ? null : ReleaseCursor.upTo(timers.get(timers.size() - 1), pending.arrivedThrough());
        var released = new ArrayList<CursorEntry.Released>();
        totals.forEach((topic, total) -> released.add(new CursorEntry.Released(
                topic, shared == null ? cursorOf(topic, total.lastDueMs, nowMs) : shared, total.timers, total.bytes)));
        return new CursorEntry(shared, released);
    }

    /**
     * Returns the highest cursor that covers no timer which is still in the index. A cursor at the last released timer would be correct too, but
     * records that arrive overdue would then leave one cursor each.
     */
    private ReleaseCursor cursorOf(int topic, long lastDueMs, long nowMs) {
        Timer first = due.peek(topic);
        TopicDelayRules rules = topics.rulesOf(topic);
        // Timers that are due after the horizon are still arriving, and a cursor above them would be another one to
        // remember.
        long throughMs = rules != null && rules.isRelayed() ? Math.min(nowMs, Math.max(horizonMs, lastDueMs)) : nowMs;
        return first == null || first.dueMs() > throughMs
                ? new ReleaseCursor(pending.arrivedThrough(), throughMs, Long.MAX_VALUE)
                : new ReleaseCursor(pending.arrivedThrough(), first.dueMs(), first.arrival() - 1);
    }
}
