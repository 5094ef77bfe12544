package io.tarry.scheduler;

import io.tarry.scheduler.index.DueIndex;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.LogIndex;
import io.tarry.store.codec.Decoder;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The writer's side of the due index: it passes committed timers on to the scheduler's thread, a frame at a time. */
final class TimerFeed implements LogIndex {
    static final String NAME = "due";

    private final DueIndex index;
    private final Releaser releaser;
    private final ScheduleTopic scheduleTopic;
    private List<Timer> ofThisFrame = new ArrayList<>();
    private long earliestDueMs = Long.MAX_VALUE;

    TimerFeed(DueIndex index, Releaser releaser, ScheduleTopic scheduleTopic) {
        this.index = index;
        this.releaser = releaser;
        this.scheduleTopic = scheduleTopic;
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public void load(Decoder manifest) throws IOException {
        index.load(manifest);
    }

    @Override
    public void clear() throws IOException {
        index.clear();
    }

    @Override
    public void add(Entry entry) {
        if (entry.kind() == EntryKind.TIMER) {
            Timer timer = TimerEntry.timer(entry);
            if (!scheduleTopic.progress().isDone(timer)) { // A rebuild meets timers that the snapshot knows are done.
                ofThisFrame.add(timer);
                earliestDueMs = Math.min(earliestDueMs, timer.dueMs());
            }
        }
    }

    @Override
    public void frameEnded() {
        if (!ofThisFrame.isEmpty()) {
            releaser.timersArrived(ofThisFrame, earliestDueMs);
            ofThisFrame = new ArrayList<>();
            earliestDueMs = Long.MAX_VALUE;
        }
    }

    @Override
    public CompletableFuture<Image> capture() {
        return releaser.capture();
    }

    @Override
    public boolean isBehind() {
        return releaser.inbox().isFull();
    }

    @Override
    public void catchUp() throws IOException {
        releaser.inbox().drain();
    }
}
