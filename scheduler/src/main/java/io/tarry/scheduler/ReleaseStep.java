package io.tarry.scheduler;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.Command;
import io.tarry.store.Priority;
import io.tarry.store.Refusal;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.EntryKind;
import io.tarry.store.log.Frame;
import io.tarry.store.log.FrameBuilder;
import java.util.List;
import java.util.function.Consumer;

/** Appends due records to their partitions, with the cursor that says so, in one frame. */
final class ReleaseStep implements Command {
    /** The most that a timer entry grows by when it is released alone: two headers, a batch's header and a cursor. */
    static final int MAX_GROWTH_BYTES = 256;

    /**
     * Steps that are in flight together. Each one's cursor also claims the timers of those before it, so after one is
     * left out of the log, the rest must be too. Touched only by the writer thread.
     */
    static final class Chain {
        private boolean broken;
    }

    private final List<Timer> timers;
    private final List<ReleaseBatches.Delivery> deliveries;
    private final Cursor cursor;
    private final Chain chain;
    private final Consumer<ReleaseStep> onEnd;
    private final int maxBytes;
    private boolean appended;

    ReleaseStep(
            List<Timer> timers,
            List<ReleaseBatches.Delivery> deliveries,
            Cursor cursor,
            Chain chain,
            Consumer<ReleaseStep> onEnd) {
        this.timers = timers;
        this.deliveries = deliveries;
        this.cursor = cursor;
        this.chain = chain;
        this.onEnd = onEnd;
        this.maxBytes = Frame.entryBytes(Cursor.BYTES)
                + deliveries.stream()
                        .mapToInt(delivery -> Frame.entryBytes(delivery.batch().remaining()))
                        .sum();
    }

    List<Timer> timers() {
        return timers;
    }

    /** Once the step has ended: whether its timers are done. */
    boolean wasAppended() {
        return appended;
    }

    @Override
    public int maxBytes() {
        return maxBytes;
    }

    @Override
    public Priority priority() {
        return Priority.RELEASE;
    }

    @Override
    public void decide(FrameBuilder frame) {
        chain.broken |= frame.appendTimeMs() < cursor.dueMs(); // The clock stepped back after the step was planned.
        if (!chain.broken) {
            deliveries.forEach(delivery -> delivery.destination().append(frame, delivery.batch()));
            frame.add(
                    EntryKind.CURSOR,
                    ScheduleTopic.NUMBER,
                    0,
                    cursor.write(new Encoder(Cursor.BYTES)).toBuffer());
            appended = true;
        }
    }

    @Override
    public void committed() {
        onEnd.accept(this);
    }

    @Override
    public void refused(Refusal refusal) {
        chain.broken = true;
        onEnd.accept(this);
    }
}
