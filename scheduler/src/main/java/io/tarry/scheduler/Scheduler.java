package io.tarry.scheduler;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.Store;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import io.tarry.store.file.Lease;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import io.tarry.store.log.FrameBuilder;
import java.io.IOException;
import java.util.concurrent.Executor;

/** Holds records in the schedule topic, and moves each to its own partition when it is due. */
public final class Scheduler implements AutoCloseable {
    /** RocketMQ's name for the topic of held records. No other topic may take it. */
    public static final String TOPIC_NAME = "SCHEDULE_TOPIC_XXXX";
    /** Its topic number in the log. */
    public static final int TOPIC_NUMBER = 0;

    /** More than the scheduler lets gather before it counts them. */
    private static final int NEAR_LIMIT_TIMERS = 100_000;

    private final Store store;
    private final Clock clock;
    private final Destination.Directory directory;
    private final ScheduleTopic scheduleTopic = new ScheduleTopic();
    private final Tally tally = new Tally();
    private final Ledger ledger;
    private final Releaser releaser;
    private final TimerAdmin admin;

    /** Registers with a store that has not started yet. {@code readers} may wait for the disk. */
    public Scheduler(Store store, Environment env, Destination.Directory directory, Executor readers) {
        this.store = store;
        this.clock = env.clock();
        this.directory = directory;
        ledger = new Ledger(store, env.disk(), directory, tally);
        var readAhead = new ReadAhead(store.log(), ledger, readers);
        releaser = new Releaser(store, clock, directory, scheduleTopic.withdrawals(), ledger, tally, readAhead);
        admin = new TimerAdmin(store, clock, directory, scheduleTopic, ledger, tally, releaser, readers);
        store.addStateMachine(scheduleTopic);
        store.addIndex(new LedgerFeed(ledger, releaser, scheduleTopic));
    }

    /** Begins to release, first of all what fell due during an outage. The store must have started. */
    public void start() {
        releaser.post(() -> tally.start(clock.monotonicNs()));
        store.run("scheduler", releaser);
        store.whenLeading(releaser::wake);
    }

    /** Appends held records and cancels, as part of a command that reserved {@link HeldRecords#maxEntryBytes}. */
    public void hold(FrameBuilder frame, HeldRecords records) {
        scheduleTopic.append(frame, records);
    }

    /** Holds back all releases that have not been appended yet, or lets them go. Any thread may call this. */
    public void setPaused(boolean paused) {
        releaser.setPaused(paused);
    }

    /** Whether a topic has so many records pending, leaving out the last few frames. Any thread may call this. */
    public boolean hasPending(int topic, long count) {
        long pending = ledger.pendingIn(topic);
        if (pending >= count - NEAR_LIMIT_TIMERS) {
            releaser.wakeForEveryFrame();
        }
        return pending >= count;
    }

    public TimerAdmin admin() {
        return admin;
    }

    /**
     * Whether the log still needs a timer or a cancel: while it is pending, or while a timer that it withdrew would
     * otherwise be pending again after a rebuild. Any thread may call this.
     */
    public boolean isLive(Entry entry) {
        Timer timer = entry.kind() == EntryKind.TIMER ? TimerEntry.of(entry).timer(entry.bodyPosition()) : null;
        long arrival = timer == null ? CancelEntry.of(entry).arrival() : timer.arrival();
        try (var lease = new Lease()) {
            if (arrival > ledger.arrivedThrough()
                    || (timer != null
                            && couldBePending(timer)
                            && !ledger.victims().isWithdrawn(timer))) {
                return true;
            }
            long position = ledger.victims().victimOf(arrival);
            TimerEntry victim = position == Victims.NONE ? null : TimerEntry.readAlone(store.log(), position, lease);
            return victim != null && couldBePending(victim.timer(position));
        } catch (IOException e) {
            return true; // Whoever needs the damaged file reports it.
        }
    }

    private boolean couldBePending(Timer timer) {
        return !scheduleTopic.progress().isDone(timer) && directory.find(timer.topic(), 0) != null;
    }

    /** Has the indexes catch up with the log, and drop what cleaning has. Any thread may call this. */
    public void sweep() {
        releaser.post(ledger::sweepSoon);
    }

    /** The store must have closed. */
    @Override
    public void close() {
        ledger.close();
    }
}
