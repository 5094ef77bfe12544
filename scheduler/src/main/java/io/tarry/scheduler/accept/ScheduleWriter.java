package io.tarry.scheduler.accept;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.CursorEntry;
import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.entry.ProgressByTopic;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerKeys;
import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.store.env.Clock;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.FrameBuilder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Adds the scheduler's entries to frames, and numbers them. Its state includes entries that are appended but not committed, so each command is
 * decided against everything before it in the log. Owned by the writer thread.
 */
public final class ScheduleWriter {
    private final TopicDelayRules.Lookup topics;
    private final Clock clock;
    private final Runnable onIgnored;
    private final RecentCancels recentCancels = new RecentCancels();
    private final ProgressByTopic progress = new ProgressByTopic();
    private long[] ends = new long[0];
    private long lastArrival;

    ScheduleWriter(TopicDelayRules.Lookup topics, Clock clock, Runnable onIgnored) {
        this.topics = topics;
        this.clock = clock;
        this.onIgnored = onIgnored;
    }

    void startFrom(long[] committedEnds, long committedArrival, ProgressByTopic committedProgress) {
        ends = committedEnds.clone();
        lastArrival = committedArrival;
        progress.copyFrom(committedProgress);
        recentCancels.clear();
    }

    public RecentCancels recentCancels() {
        return recentCancels;
    }

    /** Says which timers the appended cursors cover. */
    public ProgressByTopic progress() {
        return progress;
    }

    /** Prepares the states for {@link #append} in the same command. Returns false if they are too old, and the ids have to be looked up again. */
    public boolean bringUpToDate(IdStates states) {
        return states.catchUp(recentCancels);
    }

    /** Adds a batch that has no conditions to the frame. Returns the last arrival. */
    public long append(FrameBuilder frame, TimerBatch batch) {
        return append(frame, batch, null);
    }

    /** Adds a batch to the frame, leaving out the timers whose conditions do not hold. The states must include the ids of all such timers. */
    public long append(FrameBuilder frame, TimerBatch batch, @Nullable IdStates states) {
        frame.beginChanges();
        var events = new ArrayList<HistoryEvent>(0);
        batch.forEach((item, key, body) -> {
            if (item == TimerBatch.Item.CANCEL) {
                new CancelEntry(body).assignArrival(++lastArrival);
                remember(new RecentCancels.Appended(lastArrival, key, null), states);
                frame.add(EntryKind.CANCEL, ScheduleTopic.NUMBER, 0, body);
            } else if (item == TimerBatch.Item.DELIVERY) {
                HistoryEvent delivery = TimerBatch.deliveryOf(body);
                if (topics.keepsHistory(delivery.topic())) {
                    events.add(delivery.withArrival(++lastArrival));
                }
            } else if (item.isConditional()
                    && !requireNonNull(item.condition)
                            .holds(requireNonNull(states).isPending(key, progress))) {
                // This event is written even if the topic keeps no history. The producer's answer depends on the log so
                // far, and without an
                // entry a leader that has been deposed could give that answer.
                var timer = new TimerEntry(body);
                events.add(HistoryEvent.of(HistoryEvent.Type.IGNORED, timer, clock.wallMs(), timer.dueMs())
                        .withArrival(++lastArrival));
                onIgnored.run();
            } else {
                appendTimer(frame, new TimerEntry(body), key, states);
            }
        });
        appendNumbered(frame, events);
        return lastArrival;
    }

    private void appendTimer(FrameBuilder frame, TimerEntry timer, long key, @Nullable IdStates states) {
        timer.assignOffsetAndArrival(ends[timer.queue()]++, ++lastArrival);
        if (key != TimerKeys.NONE) {
            remember(
                    new RecentCancels.Appended(lastArrival, key, TimerKeys.of(timer, frame.nextBodyPosition())),
                    states);
        }
        frame.add(EntryKind.TIMER, ScheduleTopic.NUMBER, timer.queue(), timer.body());
    }

    private void remember(RecentCancels.Appended entry, @Nullable IdStates states) {
        recentCancels.add(entry);
        if (states != null) {
            states.add(entry);
        }
    }

    public void appendCursors(FrameBuilder frame, CursorEntry cursors) {
        frame.add(cursors.kind(), ScheduleTopic.NUMBER, 0, cursors.toBuffer());
        progress.advance(cursors);
    }

    /** Adds events to the history of their ids. The log must have reached {@link FeatureLevel#SCHEDULES}. */
    public void appendHistory(FrameBuilder frame, List<HistoryEvent> events) {
        frame.beginChanges();
        var numbered = new ArrayList<HistoryEvent>(events.size());
        events.forEach(event -> numbered.add(event.withArrival(++lastArrival)));
        appendNumbered(frame, numbered);
    }

    private void appendNumbered(FrameBuilder frame, List<HistoryEvent> events) {
        if (!events.isEmpty()) {
            HistoryEntry.append(
                    frame,
                    EntryKind.HISTORY,
                    events,
                    events.get(events.size() - 1).arrival());
        }
    }
}
