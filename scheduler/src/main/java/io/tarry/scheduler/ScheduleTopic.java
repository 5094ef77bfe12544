package io.tarry.scheduler;

import io.tarry.scheduler.header.DelayRules;
import io.tarry.store.StateMachine;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import io.tarry.store.log.FrameBuilder;
import java.util.Arrays;

/**
 * The state of {@code SCHEDULE_TOPIC_XXXX}: the next offset in each of its queues, and which of its timers are done.
 * Owned by the writer thread; any thread may call {@link #progress}.
 */
final class ScheduleTopic implements StateMachine {
    /** Its topic number in the log. */
    static final int NUMBER = 0;

    private final long[] committedEnds = new long[DelayRules.MAX_LEVELS + 1];
    private long[] appendedEnds = committedEnds.clone();
    private volatile Progress progress = Progress.NONE;

    Progress progress() {
        return progress;
    }

    void append(FrameBuilder frame, HeldRecords records) {
        records.appendTo(frame, queue -> appendedEnds[queue]++);
    }

    @Override
    public String name() {
        return "schedule";
    }

    @Override
    public void apply(Entry entry) {
        switch (entry.kind()) {
            case TIMER -> committedEnds[entry.partition()] = TimerEntry.offset(entry) + 1;
            case CURSOR -> progress = progress.with(Cursor.read(entry.body()));
            default -> {}
        }
    }

    @Override
    public void lead() {
        appendedEnds = committedEnds.clone();
    }

    @Override
    public void save(Encoder snapshot) {
        snapshot.putInt(committedEnds.length);
        Arrays.stream(committedEnds).forEach(snapshot::putLong);
        progress.cursors().forEach(cursor -> cursor.write(snapshot));
    }

    @Override
    public void restore(Decoder snapshot) {
        int queues = snapshot.getInt();
        for (int queue = 0; queue < queues; queue++) {
            committedEnds[queue] = snapshot.getLong();
        }
        while (snapshot.hasMore()) {
            progress = progress.with(Cursor.read(snapshot));
        }
    }
}
