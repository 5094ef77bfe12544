package io.tarry.scheduler.release;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.entry.ReleaseCursor;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.env.Clock;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * The command that releases some due records. It appends them to their partitions, in one frame with the cursor that
 * marks them as done.
 */
final class ReleaseStep implements WriteCommand {

    /** How a step ended. */
    enum Outcome {
        APPENDED,
        /** Nothing was appended, because a cancel that came after the plan may apply to one of its records. */
        OVERTAKEN,
        /** Nothing was appended, because of the disk, the clock, a pause, or an earlier step that was postponed. */
        POSTPONED
    }

    /**
     * The state that is shared by steps that are in flight together. A step's cursor also covers the timers of the
     * steps before it. Once one step is left out of the log, all later ones must be left out too, or its timers would
     * count as done. Only the threads that decide or refuse commands use it.
     */
    static final class Chain {
        private final ScheduleTopic scheduleTopic;
        private final BooleanSupplier isPaused;
        private final Clock clock;
        private Outcome outcome = Outcome.APPENDED;

        Chain(ScheduleTopic scheduleTopic, BooleanSupplier isPaused, Clock clock) {
            this.scheduleTopic = scheduleTopic;
            this.isPaused = isPaused;
            this.clock = clock;
        }
    }

    private final ReleasePlan plan;
    private final TimerBatch placeholders;
    private final ReleaseCursor cursor;
    private final ByteBuffer cursorEntry;
    private final Chain chain;
    private final Consumer<ReleaseStep> onEnd;
    private final int maxBytes;
    private Outcome outcome = Outcome.POSTPONED;
    private long appendTimeMs;

    /** Creates a step. {@code placeholders} has an entry for each damaged record of the plan. */
    ReleaseStep(
            ReleasePlan plan, TimerBatch placeholders, long arrivedThrough, Chain chain, Consumer<ReleaseStep> onEnd) {
        List<Timer> timers = plan.timers();
        this.plan = plan;
        this.placeholders = placeholders;
        this.cursor = ReleaseCursor.upTo(timers.get(timers.size() - 1), arrivedThrough);
        this.chain = chain;
        this.onEnd = onEnd;
        Encoder entry = cursor.write(new Encoder());
        var countByTopic = new HashMap<Integer, Integer>();
        for (int from = 0, end = 0; from < timers.size(); from = end) {
            int topic = timers.get(from).topic();
            while (end < timers.size() && timers.get(end).topic() == topic) {
                end++;
            }
            countByTopic.merge(topic, end - from, Integer::sum);
        }
        countByTopic.forEach((topic, count) -> entry.putInt(topic).putInt(count));
        this.cursorEntry = entry.toBuffer();
        this.maxBytes = plan.batches().entryBytes() + placeholders.entryBytes() + Frame.entryBytes(cursorEntry.limit());
    }

    List<Timer> timers() {
        return plan.timers();
    }

    List<Timer> damaged() {
        return plan.damaged();
    }

    long recordBytes() {
        return timers().stream().mapToLong(Timer::bytes).sum();
    }

    /** Returns the last arrival that the release thread had seen when it made the plan. */
    long plannedThrough() {
        return cursor.arrivedThrough();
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
        if (appendTimeMs < cursor.dueMs() || chain.isPaused.getAsBoolean()) {
            chain.outcome = Outcome.POSTPONED;
        } else if (chain.outcome == Outcome.APPENDED
                && chain.scheduleTopic.cancellations().anyAfter(plannedThrough(), plan::isNamedBy)) {
            chain.outcome = Outcome.OVERTAKEN;
        }
        outcome = chain.outcome;
        if (outcome == Outcome.APPENDED) {
            plan.batches().appendTo(frame);
            frame.add(EntryKind.CURSOR, ScheduleTopic.NUMBER, 0, cursorEntry);
            chain.scheduleTopic.append(frame, placeholders);
        }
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
