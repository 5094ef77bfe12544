package io.tarry.scheduler;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.Cursor;
import io.tarry.scheduler.entry.Progress;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayRules;
import io.tarry.store.StateMachine;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import io.tarry.store.log.FrameBuilder;
import java.util.Arrays;

/**
 * The state of {@code SCHEDULE_TOPIC_XXXX}: the next offset in each of its queues, the last arrival, and which of its
 * timers are done. Owned by the writer thread; any thread may call {@link #progress}.
 */
public final class ScheduleTopic implements StateMachine {
    /** RocketMQ's name for the topic of delayed records. No other topic may take it. */
    public static final String NAME = "SCHEDULE_TOPIC_XXXX";

    /** The number of this topic in the log. */
    public static final int NUMBER = 0;

    private final RecentWithdrawals withdrawals = new RecentWithdrawals();
    private final long[] committedEnds = new long[DelayRules.MAX_LEVELS + 1];
    private long[] appendedEnds = committedEnds.clone();
    private long committedArrival;
    private long appendedArrival;
    private volatile Progress progress = Progress.NONE;

    Progress progress() {
        return progress;
    }

    RecentWithdrawals withdrawals() {
        return withdrawals;
    }

    /** Returns the arrival of the last entry. */
    long append(FrameBuilder frame, HeldRecords records) {
        frame.beginChanges();
        records.forEach((isTimer, target, body) -> {
            long arrival = ++appendedArrival;
            if (target != Withdrawal.NO_KEY) {
                withdrawals.add(arrival, target);
            }
            if (isTimer) {
                var timer = new TimerEntry(body);
                timer.place(appendedEnds[timer.queue()]++, arrival);
                frame.add(EntryKind.TIMER, NUMBER, timer.queue(), body);
            } else {
                new CancelEntry(body).place(arrival);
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
            case CURSOR -> progress = progress.with(Cursor.read(entry.body()));
            default -> {}
        }
    }

    @Override
    public void lead() {
        appendedEnds = committedEnds.clone();
        // A repair can drop the last arrivals and keep a cursor that covers them.
        appendedArrival =
                progress.cursors().stream().mapToLong(Cursor::arrivedThrough).reduce(committedArrival, Math::max);
        withdrawals.clear();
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
        progress = Progress.read(snapshot);
    }
}
