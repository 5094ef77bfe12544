package io.tarry.scheduler.admin;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.accept.ScheduleWriter;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.entry.TimerKeys;
import io.tarry.scheduler.header.TimerOptions;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.release.ReleaseBatches;
import io.tarry.scheduler.release.TargetPartition;
import io.tarry.scheduler.release.TimerRecords;
import io.tarry.scheduler.rule.Series;
import io.tarry.scheduler.rule.SeriesCalendar;
import io.tarry.store.log.format.FrameBuilder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The entries that apply an operator's edit to some pending records. They are built on a reader thread, and appended by the writer. */
final class EditPlan {
    private final TimerBatch entries = new TimerBatch(0);
    private final List<HistoryEvent> events = new ArrayList<>();
    private final ReleaseBatches batches;
    private final SeriesCalendar calendar = new SeriesCalendar();
    private final List<Timer> guarded = new ArrayList<>();
    private final Set<Long> guardedKeys = new HashSet<>();
    private int changed;
    private int skipped;
    private int extraCopies;

    /** {@code keepsHistory} says, by a topic's number, whether the edit gets events. */
    EditPlan(
            TimerEdit edit,
            TimerRecords pending,
            TargetPartition.Lookup partitions,
            IntPredicate keepsHistory,
            long nowMs) {
        for (TimerEntry record : pending.records()) {
            if (edit instanceof TimerEdit.Move move) {
                move(record, move, keepsHistory.test(record.topic()), nowMs);
            } else if (edit instanceof TimerEdit.Release) {
                release(record);
            } else if (edit instanceof TimerEdit.SkipTo skip && record.repeats()) {
                skipOccurrences(record, skip.timeMs(), keepsHistory.test(record.topic()), nowMs);
            } else {
                cancel(record);
            }
        }
        batches = new ReleaseBatches(
                partitions, keepsHistory, edit instanceof TimerEdit.Release ? pending.records() : List.of(), nowMs);
    }

    private void move(TimerEntry record, TimerEdit.Move move, boolean keepsHistory, long nowMs) {
        long dueMs = Math.max(move.newDueMs().applyAsLong(record.dueMs()), 1);
        TimerOptions options = record.options();
        if (dueMs > move.latestMs()
                || (options.series() != null && dueMs > options.series().untilMs())) {
            skipped++;
        } else {
            replace(record, dueMs, options, keepsHistory, nowMs);
        }
    }

    private void skipOccurrences(TimerEntry record, long timeMs, boolean keepsHistory, long nowMs) {
        Series next = calendar.next(requireNonNull(record.options().series()), timeMs - 1);
        if (next == null) {
            cancel(record);
        } else {
            replace(record, next.occurrence().dueMs(), record.options().withSeries(next), keepsHistory, nowMs);
        }
    }

    private void replace(TimerEntry record, long dueMs, TimerOptions options, boolean keepsHistory, long nowMs) {
        guard(record);
        entries.addCancel(record.topic(), CancelEntry.Reason.MOVE_HANDLE, record.handle());
        entries.addContinuation(record, dueMs, options);
        if (keepsHistory && record.id() != null) {
            events.add(HistoryEvent.of(HistoryEvent.Type.MOVED, record, nowMs, dueMs));
        }
    }

    private void release(TimerEntry record) {
        guard(record);
        if (record.repeats()) {
            extraCopies++;
        } else {
            entries.addCancel(record.topic(), CancelEntry.Reason.RELEASE_HANDLE, record.handle());
        }
    }

    /** A series is cancelled by its id, so that it ends even if it has gone on to its next occurrence by then. */
    private void cancel(TimerEntry record) {
        if (record.repeats()) {
            changed++;
            entries.addCancel(record.topic(), CancelEntry.Reason.CANCEL_ID, requireNonNull(record.id()));
        } else {
            guard(record);
            entries.addCancel(record.topic(), CancelEntry.Reason.CANCEL_HANDLE, record.handle());
        }
    }

    /** Counts a record, and makes the plan depend on its still being pending. */
    private void guard(TimerEntry record) {
        changed++;
        guarded.add(record.timer(0));
        Arrays.stream(TimerKeys.keysOf(record)).forEach(guardedKeys::add);
    }

    /** Adds a timer whose record cannot be read. It can only be cancelled, and only if its handle is known. */
    void addDamaged(Timer timer, @Nullable TimerHandle toCancel) {
        if (toCancel == null) {
            skipped++;
        } else {
            changed++;
            entries.addCancel(timer.topic(), CancelEntry.Reason.CANCEL_HANDLE, toCancel);
        }
    }

    EditCount count() {
        return new EditCount(changed, skipped);
    }

    /** The records that are delivered while their timers stay pending. */
    int extraCopies() {
        return extraCopies;
    }

    int entryBytes() {
        return batches.entryBytes() + entries.entryBytes();
    }

    int historyBytes() {
        return batches.historyBytes()
                + events.stream()
                        .mapToInt(event -> HistoryEntry.maxBytes(event.id()))
                        .sum();
    }

    /** Returns whether the records are still pending at the end of the log. They all were as of the arrival. */
    boolean isCurrent(ScheduleWriter writer, long plannedThrough) {
        return guarded.stream().noneMatch(writer.progress()::isDone)
                && !writer.recentCancels().anyAfter(plannedThrough, guardedKeys::contains);
    }

    void appendTo(FrameBuilder frame, ScheduleWriter writer, boolean withHistory) {
        events.addAll(batches.appendTo(frame));
        writer.appendHistory(frame, withHistory ? events : List.of());
        writer.append(frame, entries);
    }
}
