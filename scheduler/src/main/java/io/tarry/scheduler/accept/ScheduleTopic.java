package io.tarry.scheduler.accept;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.ReleaseCursor;
import io.tarry.scheduler.entry.ReleaseProgress;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayRules;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.FrameBuilder;
import java.util.Arrays;

/**
 * The state of {@code SCHEDULE_TOPIC_XXXX}: the next offset in each of its queues, the last arrival, and which of its
 * timers have been released. Owned by the writer thread, but any thread may call {@link #progress}.
 */
public final class ScheduleTopic implements StateMachine {
    /** RocketMQ's name for the topic of delayed records. No other topic may take it. */
    public static final String NAME = "SCHEDULE_TOPIC_XXXX";

    /** The number of this topic in the log. */
    public static final int NUMBER = 0;

    private final RecentCancels cancellations = new RecentCancels();
    private final long[] committedEnds = new long[DelayRules.MAX_LEVELS + 1];
    private long[] appendedEnds = committedEnds.clone();
    private long committedArrival;
    private long appendedArrival;
    private volatile ReleaseProgress progress = ReleaseProgress.NONE;

    public ReleaseProgress progress() {
        return progress;
    }

    public RecentCancels cancellations() {
        return cancellations;
    }

    /** Numbers the batch's timers and cancels and adds them to the frame. Returns the arrival of the last one. */
    public long append(FrameBuilder frame, TimerBatch records) {
        frame.beginChanges();
        records.forEach((isTimer, target, body) -> {
            long arrival = ++appendedArrival;
            if (target != Cancellation.NO_KEY) {
                cancellations.add(arrival, target);
            }
            if (isTimer) {
                var timer = new TimerEntry(body);
                timer.assignOffsetAndArrival(appendedEnds[timer.queue()]++, arrival);
                frame.add(EntryKind.TIMER, NUMBER, timer.queue(), body);
            } else {
                new CancelEntry(body).assignArrival(arrival);
                frame.add(EntryKind.CANCEL, NUMBER, 0, body);
            }
        });
        return appendedArrival;
    }

    @Override
    public String name() {
        return "schedule";
    }

    @Override
    public void apply(Entry entry) {
        switch (entry.kind()) {
            case TIMER -> {
                TimerEntry timer = TimerEntry.of(entry);
                committedEnds[entry.partition()] = timer.handle().offset() + 1;
                committedArrival = timer.arrival();
            }
            case CANCEL -> committedArrival = CancelEntry.of(entry).arrival();
            case CURSOR -> progress = progress.with(ReleaseCursor.read(entry.body()));
            default -> {}
        }
    }

    @Override
    public void leadershipBegan() {
        appendedEnds = committedEnds.clone();
        // A repair can drop the last timers and keep a cursor that covers their arrivals. A new timer that reused such
        // an arrival would count as released, so numbering continues after the cursors too.
        appendedArrival = progress.cursors().stream()
                .mapToLong(ReleaseCursor::arrivedThrough)
                .reduce(committedArrival, Math::max);
        cancellations.clear();
    }

    @Override
    public void save(Encoder snapshot) {
        snapshot.putLong(committedArrival).putInt(committedEnds.length);
        Arrays.stream(committedEnds).forEach(snapshot::putLong);
        progress.write(snapshot);
    }

    @Override
    public void restore(Decoder snapshot) {
        committedArrival = snapshot.getLong();
        int queues = snapshot.getInt();
        for (int queue = 0; queue < queues; queue++) {
            committedEnds[queue] = snapshot.getLong();
        }
        progress = ReleaseProgress.read(snapshot);
    }
}
