package io.tarry.scheduler.release;

import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.TimerOptions;
import io.tarry.scheduler.rule.Series;
import io.tarry.scheduler.rule.SeriesCalendar;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * What one release step appends besides its cursors: the due records, the next occurrence of each series, a placeholder for each damaged record,
 * and the history of all that. A record that has expired is left out, but a series still goes on.
 */
final class ReleasePlan {
    private final ReleaseBatches batches;
    private final TimerBatch newTimers;
    private final List<HistoryEvent> expiries = new ArrayList<>();
    private int expired;
    private long deadlineMs = Long.MAX_VALUE;

    ReleasePlan(
            List<TimerEntry> due,
            TargetPartition.Lookup partitions,
            IntPredicate keepsHistory,
            SeriesCalendar calendar,
            long nowMs) {
        newTimers = new TimerBatch(due.stream()
                .filter(TimerEntry::repeats)
                .mapToInt(record -> Frame.entryBytes(record.body().limit()))
                .sum());
        var inTime = new ArrayList<TimerEntry>(due.size());
        for (TimerEntry record : due) {
            TimerOptions options = record.options();
            long recordDeadlineMs = options.deadlineMs(record.dueMs());
            if (nowMs <= recordDeadlineMs) {
                inTime.add(record);
                deadlineMs = Math.min(deadlineMs, recordDeadlineMs);
            } else {
                expired++;
                if (record.id() != null && keepsHistory.test(record.topic())) {
                    expiries.add(HistoryEvent.of(HistoryEvent.Type.EXPIRED, record, nowMs, record.dueMs()));
                }
            }
            Series next = options.series() == null ? null : calendar.next(options.series(), nowMs);
            if (next != null) {
                newTimers.addContinuation(record, next.occurrence().dueMs(), options.withSeries(next));
            }
        }
        batches = new ReleaseBatches(partitions, keepsHistory, inTime, nowMs);
    }

    /** The timers that follow the cursors in the frame. */
    TimerBatch newTimers() {
        return newTimers;
    }

    int expiredRecords() {
        return expired;
    }

    /** The last time at which the plan may be appended. After it, one of its records has expired. */
    long deadlineMs() {
        return deadlineMs;
    }

    int entryBytes() {
        return batches.entryBytes() + newTimers.entryBytes();
    }

    int historyBytes() {
        return batches.historyBytes()
                + expiries.stream()
                        .mapToInt(event -> HistoryEntry.maxBytes(event.id()))
                        .sum();
    }

    /** Appends the due records, and returns the history events of the whole plan. */
    List<HistoryEvent> appendRecords(FrameBuilder frame) {
        List<HistoryEvent> events = batches.appendTo(frame);
        events.addAll(expiries);
        return events;
    }
}
