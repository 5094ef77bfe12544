package io.tarry.scheduler.release;

import io.tarry.scheduler.accept.CancelBacklog;
import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.CursorEntry;
import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.CancelResolver;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.store.codec.Decoder;
import io.tarry.store.command.LeaderState;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Clock;
import io.tarry.store.env.IoTask;
import io.tarry.store.log.format.Entry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Passes committed timers, cancels and cursors from the writer to the release thread. Owned by the writer thread. */
public final class TimerFeed implements LogIndex {
    /** A large frame is passed on in parts of this many entries, so that it need not fit the heap whole. */
    private static final int PART_ENTRIES = 4096;

    private final LeaderState leadership;
    private final Path indexesFolder;
    private final PendingTimers pending;
    private final Releaser releaser;
    private final CancelResolver resolver;
    private final CancelBacklog backlog;
    private final ScheduleTopic scheduleTopic;
    private final Clock clock;
    private List<IoTask> changes = new ArrayList<>();
    private long idBytes;
    private long earliestDueMs = Long.MAX_VALUE;
    private boolean sentPartOfFrame;
    private boolean isUrgent;

    public TimerFeed(
            LeaderState leadership,
            Path indexesFolder,
            PendingTimers pending,
            Releaser releaser,
            CancelResolver resolver,
            CancelBacklog backlog,
            ScheduleTopic scheduleTopic,
            Clock clock) {
        this.clock = clock;
        this.leadership = leadership;
        this.indexesFolder = indexesFolder;
        this.pending = pending;
        this.releaser = releaser;
        this.resolver = resolver;
        this.backlog = backlog;
        this.scheduleTopic = scheduleTopic;
    }

    @Override
    public String name() {
        return PendingTimers.INDEX_NAME;
    }

    @Override
    public void load(Decoder manifest) throws IOException {
        pending.load(manifest);
    }

    @Override
    public void clear() throws IOException {
        pending.clear(scheduleTopic.progress());
    }

    @Override
    public void add(Entry entry) {
        switch (entry.kind()) {
            case TIMER -> addTimer(entry);
            case CANCEL -> {
                CancelEntry cancel = CancelEntry.of(entry);
                add(Cancellation.of(cancel, entry.bodyPosition(), historyTimeMs(entry, cancel.arrival())));
            }
            case CURSOR, TOPIC_CURSORS -> {
                CursorEntry cursors = CursorEntry.of(entry);
                changes.add(() -> pending.released(cursors));
            }
            case HISTORY -> {
                long arrival = HistoryEntry.of(entry).through();
                changes.add(() -> pending.historyArrived(arrival));
            }
            case OUTCOMES -> {
                long arrival = HistoryEntry.of(entry).through();
                if (arrival > 0) {
                    addUrgent(() -> pending.outcomesRecorded(arrival));
                }
            }
            case TOPIC, TOPIC_DELETED -> {
                int topic = entry.topic();
                addUrgent(() -> releaser.topicChanged(topic));
            }
            default -> {}
        }
        if (changes.size() == PART_ENTRIES) {
            send(/* endsFrame= */ false);
        }
    }

    private void addTimer(Entry entry) {
        TimerEntry stored = TimerEntry.of(entry);
        Timer timer = stored.timer(entry.bodyPosition());
        Cancellation named =
                stored.hasExtras() ? Cancellation.of(stored, timer, historyTimeMs(entry, timer.arrival())) : null;
        if (named == null) {
            changes.add(() -> pending.arrived(timer));
        } else {
            add(named);
        }
        earliestDueMs = Math.min(earliestDueMs, timer.dueMs());
    }

    private long historyTimeMs(Entry entry, long arrival) {
        return scheduleTopic.awaitsOutcome(arrival) ? entry.appendTimeMs() + clock.leadMs() : Cancellation.NO_HISTORY;
    }

    private void addUrgent(IoTask change) {
        changes.add(change);
        isUrgent = true;
    }

    private void add(Cancellation cancellation) {
        changes.add(() -> pending.arrived(cancellation));
        idBytes += cancellation.heapBytes();
    }

    @Override
    public void frameEnded() {
        if (!changes.isEmpty() || sentPartOfFrame) {
            send(/* endsFrame= */ true);
        }
    }

    private void send(boolean endsFrame) {
        backlog.committed(idBytes);
        releaser.committed(
                changes,
                endsFrame,
                earliestDueMs,
                isUrgent || sentPartOfFrame || (idBytes > 0 && backlog.isWorthWakingFor()));
        changes = new ArrayList<>();
        isUrgent = false;
        idBytes = 0;
        earliestDueMs = Long.MAX_VALUE;
        sentPartOfFrame = !endsFrame;
    }

    @Override
    public CompletableFuture<Capture> capture() {
        var indexCapture = new CompletableFuture<Capture>();
        releaser.post(() -> pending.capture(releaser.timersInFlight(), indexCapture));
        return indexCapture;
    }

    /**
     * Returns whether dispatch has to pause. While an index cannot be written, a leader goes on and refuses new timers.
     * A follower cannot refuse them, so it has to pause.
     */
    @Override
    public boolean isBehind() {
        return releaser.taskQueue().isFull() || backlog.isOverfull() || (isOverloaded() && !leadership.isLeading());
    }

    /** Returns whether an index cannot be written and has used up its share of the heap. Any thread may call this. */
    public boolean isOverloaded() {
        return releaser.isOverloaded() || resolver.isOverloaded();
    }

    @Override
    public void catchUp() throws IOException {
        releaser.catchUp();
        resolver.catchUp();
        pending.exchangeWithResolver();
        if (isOverloaded() && !leadership.isLeading()) {
            throw new IOException("the timers' index files in " + indexesFolder + " cannot be written");
        }
    }
}
