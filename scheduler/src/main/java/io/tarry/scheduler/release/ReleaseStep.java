package io.tarry.scheduler.release;

import io.tarry.scheduler.accept.ScheduleWriter;
import io.tarry.scheduler.entry.CursorEntry;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.env.Clock;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The command that releases some due records. It appends them to their partitions, in one frame with the cursors that mark them as done. */
final class ReleaseStep implements WriteCommand {
    /** How a step ended. */
    enum Outcome {
        APPENDED,
        /** Nothing was appended, because the plan is out of date: one of its records may have been cancelled, has expired, or is in a paused topic. */
        OVERTAKEN,
        /** Nothing was appended, because of the disk, the clock, a pause of the broker, or an earlier step that was postponed. */
        POSTPONED
    }

    /**
     * The state that is shared by steps that are in flight together. A step's cursors also cover the timers of the steps before it. Once one step
     * is left out of the log, all later ones must be left out too, or its timers would count as done. Only the threads that decide or refuse
     * commands use it.
     */
    static final class Chain {
        private final ScheduleWriter writer;
        private final BooleanSupplier isPaused;
        private final TargetPartition.Lookup topics;
        private final Clock clock;
        private final int maxEntryBytes;
        private Outcome outcome = Outcome.APPENDED;

        Chain(
                ScheduleWriter writer,
                BooleanSupplier isPaused,
                TargetPartition.Lookup topics,
                Clock clock,
                int maxEntryBytes) {
            this.writer = writer;
            this.isPaused = isPaused;
            this.topics = topics;
            this.clock = clock;
            this.maxEntryBytes = maxEntryBytes;
        }
    }

    private final TimerRecords due;
    private final ReleasePlan plan;
    private final CursorEntry cursors;
    private final Chain chain;
    private final Consumer<ReleaseStep> onEnd;
    private final boolean hasRoomForHistory;
    private final int maxBytes;
    private Outcome outcome = Outcome.POSTPONED;
    private long appendTimeMs;

    ReleaseStep(TimerRecords due, ReleasePlan plan, CursorEntry cursors, Chain chain, Consumer<ReleaseStep> onEnd) {
        this.due = due;
        this.plan = plan;
        this.cursors = cursors;
        this.chain = chain;
        this.onEnd = onEnd;
        int essentialBytes =
                plan.entryBytes() + Frame.entryBytes(cursors.toBuffer().limit());
        // A record that was accepted before the broker kept a history may fill a frame without one.
        this.hasRoomForHistory = plan.historyBytes() <= chain.maxEntryBytes - essentialBytes;
        this.maxBytes = essentialBytes + (hasRoomForHistory ? plan.historyBytes() : 0);
    }

    List<Timer> timers() {
        return due.timers();
    }

    List<Timer> damaged() {
        return due.damaged();
    }

    int expiredRecords() {
        return plan.expiredRecords();
    }

    long recordBytes() {
        return cursors.topics().stream().mapToLong(CursorEntry.Released::bytes).sum();
    }

    /** Returns the last arrival that the release thread had seen when it made the plan. */
    long plannedThrough() {
        return cursors.topics().get(0).cursor().arrivedThrough();
    }

    Outcome outcome() {
        return outcome;
    }

    long appendTimeMs() {
        return appendTimeMs;
    }

    @Override
    public int maxBytes() {
        return maxBytes;
    }

    @Override
    public WritePriority priority() {
        return WritePriority.RELEASE;
    }

    @Override
    public void decide(FrameBuilder frame) {
        appendTimeMs = chain.clock.wallMs();
        // The time is checked again because the clock may have stepped back since the plan was made.
        if (cursors.topics().stream()
                        .anyMatch(each -> appendTimeMs < each.cursor().dueMs())
                || chain.isPaused.getAsBoolean()) {
            chain.outcome = Outcome.POSTPONED;
        } else if (chain.outcome == Outcome.APPENDED && isOutOfDate()) {
            chain.outcome = Outcome.OVERTAKEN;
        }
        outcome = chain.outcome;
        if (outcome == Outcome.APPENDED) {
            List<HistoryEvent> events = plan.appendRecords(frame);
            chain.writer.appendCursors(frame, cursors);
            chain.writer.appendHistory(frame, hasRoomForHistory ? events : List.of());
            chain.writer.append(frame, plan.newTimers());
        }
    }

    private boolean isOutOfDate() {
        return appendTimeMs > plan.deadlineMs()
                || chain.writer.recentCancels().anyAfter(plannedThrough(), due::isNamedBy)
                || cursors.topics().stream().anyMatch(each -> chain.topics.isPausedAsAppended(each.topic()));
    }

    @Override
    public void committed() {
        onEnd.accept(this);
    }

    @Override
    public void refused(WriteRefusal refusal) {
        chain.outcome = Outcome.POSTPONED;
        onEnd.accept(this);
    }
}
