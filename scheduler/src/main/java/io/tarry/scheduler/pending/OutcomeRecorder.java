package io.tarry.scheduler.pending;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.accept.CancelBacklog;
import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.LeaderState;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.monitor.ThrottledLog;
import io.tarry.store.sorted.IndexStorage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds to the history of ids what each timer and cancel turned out to do, such as replacing a record or finding nothing to cancel. Only the
 * {@link CancelResolver} finds that out, after the entry has committed, so these events are appended a little later than their cause.
 *
 * <p>Every node keeps the events until an {@link EntryKind#OUTCOMES} entry says that they are in the log, and a checkpoint saves them. A crash
 * or a failover therefore loses none. It can repeat some, and a reader drops those by their arrival. Owned by the resolver's thread.
 */
public final class OutcomeRecorder {
    private static final Logger LOG = LoggerFactory.getLogger(OutcomeRecorder.class);

    /** Events wait this long for others to share their frame, and a failed write waits this long for its retry. */
    private static final long LINGER_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final int EVENTS_PER_WRITE = 8192;
    private static final int MAX_WRITE_BYTES = 1 << 20;

    /** Writes with cancels or ids wait while there are this many events that have not been written. */
    private static final int MAX_UNRECORDED = 4 * EVENTS_PER_WRITE;

    /** No record has this id. An event with it stands for one event for each timer that a tag's cancel has cancelled. */
    private static final ByteBuffer WHOLE_TAG = ByteBuffer.allocate(0);

    private record Waiter(long arrival, CompletableFuture<Boolean> recorded) {}

    /** How far the history is complete: all events up to an arrival, and those of the next tag for the timers before a position. */
    private record Mark(long arrival, long tagPosition) {}

    private record Write(Mark end, CompletableFuture<?> outcome) {}

    private final IndexStorage store;
    private final LeaderState leadership;
    private final TopicDelayRules.Lookup topics;
    private final CancelledTimerIndex cancelled;
    private final CancelBacklog backlog;
    private final Clock clock;
    private final DamageLog damage;
    private final ThrottledLog droppedLog;
    private final Deque<HistoryEvent> unrecorded = new ArrayDeque<>();
    private final Deque<Waiter> waiters = new ArrayDeque<>();

    /** How far this node's own writes have committed. The events stay in {@link #unrecorded} until those entries arrive here in log order. */
    private Mark written = new Mark(0, 0);

    private @Nullable Write inFlight;
    private long writeAtNs;
    private boolean lastWriteFailed;

    public OutcomeRecorder(
            IndexStorage store,
            LeaderState leadership,
            TopicDelayRules.Lookup topics,
            CancelledTimerIndex cancelled,
            CancelBacklog backlog,
            Clock clock,
            DamageLog damage) {
        this.store = store;
        this.leadership = leadership;
        this.topics = topics;
        this.cancelled = cancelled;
        this.backlog = backlog;
        this.clock = clock;
        this.damage = damage;
        this.droppedLog = new ThrottledLog(LOG, clock::monotonicNs);
        this.writeAtNs = clock.monotonicNs();
    }

    /** Notes which pending timer, if any, a timer with an id or the cancel of an id has found. */
    void idResolved(Cancellation cause, @Nullable Timer found) {
        ByteBuffer id = requireNonNull(cause.id());
        if (cause.cancel() == null || cause.cancel().reason() == CancelEntry.Reason.REPLACE_ID) {
            long dueMs = cause.timer() == null
                    ? HistoryEvent.NO_DUE_TIME
                    : cause.timer().timer().dueMs();
            add(cause, id, found == null ? HistoryEvent.Type.SCHEDULED : HistoryEvent.Type.REPLACED, dueMs);
        } else if (found == null) {
            add(cause, id, HistoryEvent.Type.CANCEL_MISSED, HistoryEvent.NO_DUE_TIME);
        } else {
            add(cause, id, HistoryEvent.Type.CANCELLED, found.dueMs());
        }
    }

    /** Notes which pending timer an entry that names a handle has found. It is null if there was none, or if it is damaged. */
    void handleResolved(Cancellation cause, @Nullable TimerEntry found) {
        if (requireNonNull(cause.cancel()).reason() == CancelEntry.Reason.CANCEL_HANDLE
                && found != null
                && found.id() != null) {
            add(cause, ByteBuffer.wrap(Utils.toArray(found.id())), HistoryEvent.Type.CANCELLED, found.dueMs());
        }
    }

    void tagResolved(Cancellation cause, long hits) {
        if (hits > 0) {
            add(cause, WHOLE_TAG, HistoryEvent.Type.CANCELLED, HistoryEvent.NO_DUE_TIME);
        }
    }

    /** The event is kept even if its topic has no history, because the nodes have to agree on which events there are. */
    private void add(Cancellation cause, ByteBuffer id, HistoryEvent.Type type, long dueMs) {
        if (cause.timeMs() != Cancellation.NO_HISTORY) {
            if (unrecorded.isEmpty()) {
                writeAtNs = clock.monotonicNs() + LINGER_NS;
            }
            unrecorded.add(new HistoryEvent(cause.topic(), id, type, cause.arrival(), cause.timeMs(), dueMs, 0, 0));
        }
    }

    /** Notes an {@link EntryKind#OUTCOMES} entry that has committed. */
    void recordedThrough(long arrival) {
        while (!unrecorded.isEmpty() && unrecorded.getFirst().arrival() <= arrival) {
            unrecorded.removeFirst();
        }
    }

    /**
     * Completes when the events of everything that has been resolved so far are in the log. It completes early if the disk is nearly full,
     * because the cleaner waits for it and must be able to free space.
     */
    public CompletableFuture<Boolean> whenRecorded() {
        var recorded = new CompletableFuture<Boolean>();
        waiters.add(new Waiter(unrecorded.isEmpty() ? 0 : unrecorded.getLast().arrival(), recorded));
        return recorded;
    }

    /** Starts the next write if it is time for one. Returns how long to sleep. {@code wake} runs when that write has ended. */
    long work(Runnable wake) throws IOException {
        noteEndOfWrite();
        while (!waiters.isEmpty()
                && (isRecorded(waiters.getFirst().arrival()) || !store.space().admits(WritePriority.PRODUCE))) {
            waiters.removeFirst().recorded().complete(true);
        }
        backlog.setHistoryIsBehind(unrecorded.size() >= MAX_UNRECORDED && leadership.isLeading());
        if (inFlight == null
                && !unrecorded.isEmpty()
                && unrecorded.getLast().arrival() > written.arrival()
                && leadership.isLeading()) {
            boolean isUrgent = !lastWriteFailed
                    && (!waiters.isEmpty() || unrecorded.size() >= EVENTS_PER_WRITE || written.tagPosition() > 0);
            long waitNs = isUrgent ? 0 : writeAtNs - clock.monotonicNs();
            if (waitNs > 0) {
                return waitNs;
            }
            inFlight = write();
            var unused = inFlight.outcome().whenComplete((done, failure) -> wake.run());
        }
        return waiters.isEmpty() ? Agent.IDLE : LINGER_NS;
    }

    private boolean isRecorded(long arrival) {
        return unrecorded.isEmpty() || unrecorded.getFirst().arrival() > arrival;
    }

    private void noteEndOfWrite() {
        if (inFlight != null && inFlight.outcome().isDone()) {
            lastWriteFailed = inFlight.outcome().isCompletedExceptionally();
            written = lastWriteFailed ? written : inFlight.end();
            writeAtNs = clock.monotonicNs() + LINGER_NS;
            inFlight = null;
        }
    }

    private Write write() throws IOException {
        var events = new EventList(Math.min(MAX_WRITE_BYTES, store.maxEntryBytes() / 2));
        // Cancels must go on when the disk is too full for anything else. The history waits as long as it can, and then
        // gives way.
        boolean dropping = !store.space().admits(WritePriority.RELEASE) && unrecorded.size() >= MAX_UNRECORDED;
        if (dropping) {
            droppedLog.warn(
                    "The disk is full, so the history of ids leaves out some cancels and replacements. Free space to stop that.");
        }
        Mark end = dropping ? new Mark(unrecorded.getLast().arrival(), 0) : collect(events);
        events.all.sort(Comparator.comparingInt(HistoryEvent::topic));
        WritePriority priority = events.all.isEmpty() ? WritePriority.ESSENTIAL : WritePriority.RELEASE;
        return new Write(end, FunctionCommand.submit(store, priority, () -> events.maxBytes, frame -> {
            HistoryEntry.append(frame, EntryKind.OUTCOMES, events.all, end.arrival());
            return true;
        }));
    }

    /** Adds the next events that have not been written to a list, and returns how far that gets. */
    private Mark collect(EventList events) throws IOException {
        Mark end = written;
        for (HistoryEvent event : unrecorded) {
            if (events.isFull()) {
                break;
            }
            if (event.arrival() > end.arrival()) {
                boolean isKept = topics.keepsHistory(event.topic());
                if (isKept && event.id().hasRemaining()) {
                    events.add(event);
                } else if (isKept) {
                    long nextPosition = collectTag(event, end.tagPosition(), events);
                    if (events.isFull()) {
                        return new Mark(event.arrival() - 1, nextPosition);
                    }
                }
                end = new Mark(event.arrival(), 0);
            }
        }
        return end;
    }

    /** Adds an event for each timer with an id that a tag's cancel has cancelled, until the list is full. Returns where to go on. */
    private long collectTag(HistoryEvent cancel, long fromPosition, EventList events) throws IOException {
        long[] nextPosition = {fromPosition};
        try (var lease = new MappingLease()) {
            cancelled.visitCancelledBy(cancel.arrival(), fromPosition, position -> {
                nextPosition[0] = position + 1;
                events.timersRead++;
                try {
                    TimerEntry timer = TimerEntry.read(store.log(), position, lease);
                    if (timer != null && timer.id() != null && timer.topic() == cancel.topic()) {
                        events.add(HistoryEvent.of(cancel.type(), timer, cancel.timeMs(), timer.dueMs())
                                .withArrival(cancel.arrival()));
                    }
                } catch (DamagedFileException e) {
                    damage.found(e);
                }
                return !events.isFull();
            });
        }
        return nextPosition[0];
    }

    /** The events of one write. */
    private static final class EventList {
        final List<HistoryEvent> all = new ArrayList<>();
        final int limitBytes;
        int maxBytes = HistoryEntry.OVERHEAD_BYTES;
        int timersRead;

        EventList(int limitBytes) {
            this.limitBytes = limitBytes;
        }

        void add(HistoryEvent event) {
            all.add(event);
            maxBytes += HistoryEntry.maxBytes(event.id());
        }

        boolean isFull() {
            return maxBytes >= limitBytes || timersRead >= 4 * EVENTS_PER_WRITE;
        }
    }

    LogIndex.Capture capture() {
        var manifest = new Encoder();
        unrecorded.forEach(event -> event.write(manifest.putInt(event.topic())));
        return manifest::toBuffer;
    }

    void load(Decoder manifest) {
        while (manifest.hasMore()) {
            unrecorded.add(HistoryEvent.read(manifest.getInt(), manifest));
        }
    }
}
