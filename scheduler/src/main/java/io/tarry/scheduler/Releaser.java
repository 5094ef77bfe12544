package io.tarry.scheduler;

import io.tarry.scheduler.index.DueIndex;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.LogIndex;
import io.tarry.store.Mailbox;
import io.tarry.store.Store;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.Lease;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * The scheduler's thread. It sleeps until the earliest timer is due, and releases in steps of bounded size, a few in
 * flight at once. It owns the due index; other threads reach it through its inbox.
 */
final class Releaser extends Agent {
    private static final int STEP_BYTES = 512 * 1024;
    private static final int MAX_STEPS_IN_FLIGHT = 4;
    private static final int MAX_WAITING_TIMERS = 128 * 1024;

    /** Sleeps are measured on the monotonic clock, so this bounds how late a step of the wall clock makes a record. */
    private static final long MAX_SLEEP_MS = 1000;

    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Store store;
    private final Clock clock;
    private final Destination.Directory directory;
    private final ScheduleTopic scheduleTopic;
    private final DueIndex index;
    private final Mailbox inbox;
    private final List<ReleaseStep> inFlight = new ArrayList<>();

    private ReleaseStep.Chain chain = new ReleaseStep.Chain();
    private boolean backingOff;
    private long retryAtNs;

    /** When this thread will next look at its inbox unasked. */
    private volatile long wakesAtMs = Long.MAX_VALUE;

    Releaser(Store store, Clock clock, Destination.Directory directory, ScheduleTopic scheduleTopic, DueIndex index) {
        this.store = store;
        this.clock = clock;
        this.directory = directory;
        this.scheduleTopic = scheduleTopic;
        this.index = index;
        this.inbox = new Mailbox(MAX_WAITING_TIMERS, store::wakeWriter);
    }

    Mailbox inbox() {
        return inbox;
    }

    /** Called by the writer with all the timers of one frame. */
    void timersArrived(List<Timer> timers, long earliestDueMs) {
        inbox.post(timers.size(), () -> index.addAll(timers));
        if (earliestDueMs < wakesAtMs || inbox.isWorthWakingFor()) {
            wake();
        }
    }

    /** Called by the writer. The inbox keeps order, so the image is as of this call. */
    CompletableFuture<LogIndex.Image> capture() {
        var image = new CompletableFuture<LogIndex.Image>();
        inbox.post(
                0,
                () -> image.complete(index.capture(inFlight.stream()
                        .flatMap(step -> step.timers().stream())
                        .toList())));
        wake();
        return image;
    }

    /** Called by the writer. */
    private void stepEnded(ReleaseStep step) {
        inbox.post(0, () -> {
            inFlight.remove(step);
            if (!step.wasAppended()) {
                index.putBack(step.timers());
                backingOff = true;
                retryAtNs = clock.monotonicNs() + RETRY_NS;
            }
        });
        wake();
    }

    @Override
    public long work() throws IOException {
        long nowMs = clock.wallMs();
        inbox.drain();
        long sleepNs = releaseNextStep(nowMs);
        if (index.mergeSome()) {
            sleepNs = BUSY;
        }
        wakesAtMs = sleepNs == IDLE ? Long.MAX_VALUE : nowMs + TimeUnit.NANOSECONDS.toMillis(sleepNs);
        return inbox.isEmpty() ? sleepNs : BUSY; // Mail may have been judged by the old wake-up time.
    }

    private long releaseNextStep(long nowMs) throws IOException {
        Timer first = index.peek();
        if (first == null || inFlight.size() == MAX_STEPS_IN_FLIGHT || (backingOff && !inFlight.isEmpty())) {
            return IDLE;
        }
        if (first.dueMs() > nowMs) {
            return TimeUnit.MILLISECONDS.toNanos(Math.min(first.dueMs() - nowMs, MAX_SLEEP_MS));
        }
        long backOffNs = backingOff ? retryAtNs - clock.monotonicNs() : 0;
        if (backOffNs > 0) {
            return backOffNs;
        }
        if (inFlight.isEmpty()) {
            chain = new ReleaseStep.Chain();
            backingOff = false;
        }
        List<Timer> due = takeDue(nowMs);
        if (!due.isEmpty()) {
            var cursor = Cursor.upTo(due.get(due.size() - 1), index.arrivedThroughFrame());
            var step = new ReleaseStep(due, pack(due, nowMs), cursor, chain, this::stepEnded);
            inFlight.add(step);
            store.submit(step);
        }
        return BUSY;
    }

    private List<Timer> takeDue(long nowMs) throws IOException {
        var due = new ArrayList<Timer>();
        Progress progress = scheduleTopic.progress();
        long roomBytes = Math.min(STEP_BYTES, store.log().maxEntryBytes());
        boolean first = true;
        for (Timer next; (next = index.peek()) != null && next.dueMs() <= nowMs; first = false) {
            roomBytes -= next.bytes() + ReleaseStep.MAX_GROWTH_BYTES;
            if (roomBytes < 0 && !first) {
                break;
            }
            index.removeFirst();
            // After a crash, the index is as of its checkpoint and still has the timers released since.
            if (!progress.isDone(next)) {
                due.add(next);
            }
        }
        return due;
    }

    private List<ReleaseBatches.Delivery> pack(List<Timer> due, long nowMs) throws DamagedFileException {
        var batches = new ReleaseBatches(directory, nowMs);
        try (var lease = new Lease()) {
            for (Timer timer : due) {
                ByteBuffer body = store.log().read(timer.position(), timer.bytes(), lease);
                if (body == null) {
                    continue; // Its topic was deleted, and it has been cleaned away.
                }
                var held = new TimerEntry(body);
                if (!held.isIntact()) {
                    throw store.log().damageAt(timer.position());
                }
                batches.add(held, timer.dueMs());
            }
        }
        return batches.finish();
    }
}
