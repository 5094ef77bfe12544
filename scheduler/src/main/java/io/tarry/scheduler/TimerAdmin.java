package io.tarry.scheduler;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.index.DueScan;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.Chore;
import io.tarry.store.Priority;
import io.tarry.store.Store;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.Lease;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an operator asks of the scheduler. Thread-safe. Each answer covers all that had committed before the call. Futures
 * may complete on the scheduler's thread, so move anything slow elsewhere. One that writes can fail with an {@code ApiException}.
 */
public final class TimerAdmin {
    public static final int MAX_PAGE_RECORDS = 1000;

    private static final int MAX_PAGE_BYTES = 4 << 20;
    /** Release waits while a page is searched, so a page looks at no more timers than this. */
    private static final int MAX_PAGE_SCAN = 32 * 1024;

    private final Store store;
    private final Clock clock;
    private final Destination.Directory directory;
    private final ScheduleTopic scheduleTopic;
    private final Ledger ledger;
    private final Tally tally;
    private final Releaser releaser;
    private final Executor readers;

    TimerAdmin(
            Store store,
            Clock clock,
            Destination.Directory directory,
            ScheduleTopic scheduleTopic,
            Ledger ledger,
            Tally tally,
            Releaser releaser,
            Executor readers) {
        this.store = store;
        this.clock = clock;
        this.directory = directory;
        this.scheduleTopic = scheduleTopic;
        this.ledger = ledger;
        this.tally = tally;
        this.releaser = releaser;
        this.readers = readers;
    }

    public CompletableFuture<TimerStats> stats() {
        return releaser.ask(this::statsIfSettled)
                .thenCompose(
                        stats -> stats.map(CompletableFuture::completedFuture).orElseGet(this::stats));
    }

    private Optional<TimerStats> statsIfSettled() throws IOException {
        if (!releaser.skipToPending()) {
            return Optional.empty();
        }
        return Optional.of(new TimerStats(
                ledger.pendingByTopic(),
                Stream.concat(
                                releaser.timersInFlight().stream(),
                                Stream.ofNullable(ledger.due().peek()))
                        .mapToLong(Timer::dueMs)
                        .min(),
                releaser.isPaused(),
                tally.released,
                tally.cancelled,
                tally.replaced,
                tally.missedCancels,
                tally.lateness(clock.monotonicNs())));
    }

    /** About this many pending timers, spread evenly over all, from which to estimate how they spread over time. */
    public CompletableFuture<List<Timer>> sample(int count) {
        return releaser.ask(() -> ledger.due().sample(count, ledger::isPending));
    }

    /**
     * Lists pending records that sort after a {@linkplain Timer#point point}, and are due before a time.
     *
     * @param topic a topic's number, or empty for all
     */
    public CompletableFuture<TimerPage> list(OptionalInt topic, Timer after, long untilMs, int limit) {
        var timers = new ArrayList<Timer>();
        return releaser.ask(() -> Optional.ofNullable(search(topic, after, untilMs, limit, timers)))
                .thenApplyAsync(next -> new TimerPage(copyAll(timers), next.orElse(null)), readers);
    }

    /** Returns where to go on. */
    private @Nullable Timer search(OptionalInt topic, Timer after, long untilMs, int limit, List<Timer> found)
            throws IOException {
        if (topic.isPresent() && !ledger.pendingByTopic().containsKey(topic.getAsInt())) {
            return null;
        }
        try (DueScan scan = ledger.due().scan(after, untilMs, releaser.timersInFlight())) {
            Timer last = after;
            long bytes = 0;
            int seen = 0;
            for (Timer next; (next = scan.next()) != null && next.dueMs() < untilMs; last = next) {
                boolean wanted = next.topic() == topic.orElse(next.topic()) && ledger.isPending(next);
                if (++seen > MAX_PAGE_SCAN || (wanted && (found.size() == limit || bytes >= MAX_PAGE_BYTES))) {
                    return last;
                }
                if (wanted) {
                    found.add(next);
                    bytes += next.bytes();
                }
            }
            return null;
        }
    }

    private List<TimerEntry> copyAll(List<Timer> timers) {
        try {
            var copies = new ArrayList<TimerEntry>();
            for (Timer timer : timers) {
                copy(timer).ifPresent(copies::add);
            }
            return copies;
        } catch (DamagedFileException e) {
            throw new CompletionException(e);
        }
    }

    private Optional<TimerEntry> copy(@Nullable Timer timer) throws DamagedFileException {
        try (var lease = new Lease()) {
            return Optional.ofNullable(
                            timer == null ? null : TimerEntry.readAlone(store.log(), timer.position(), lease))
                    .map(TimerEntry::copy);
        }
    }

    /** Completes with the record, if it is pending. */
    public CompletableFuture<Optional<TimerEntry>> find(TimerRef ref) {
        return releaser.ask(() -> copy(resolve(ref)));
    }

    private @Nullable Timer resolve(TimerRef ref) throws IOException {
        return ref instanceof TimerRef.ById byId
                ? ledger.find(byId.topic(), byId.id())
                : ledger.find(((TimerRef.ByHandle) ref).handle());
    }

    /** Completes, once the cancel is on disk, with whether it was in time: if so, the record will never be delivered. */
    public CompletableFuture<Boolean> cancel(TimerRef ref) {
        var cancel = new HeldRecords(0);
        if (ref instanceof TimerRef.ById byId) {
            cancel.addCancel(byId.topic(), CancelEntry.Reason.CANCEL_ID, byId.id());
            return submit(cancel);
        }
        return find(ref).thenCompose(pending -> {
            pending.ifPresent(timer -> cancel.addCancel(timer, CancelEntry.Reason.CANCEL_HANDLE));
            return pending.isPresent() ? submit(cancel) : CompletableFuture.completedFuture(false);
        });
    }

    /** Whether the cancel hit is known once the ledger has seen it, and is asked before cleaning could make it forget. */
    private CompletableFuture<Boolean> submit(HeldRecords cancel) {
        var write = new OperatorWrite<>(
                cancel.maxEntryBytes(), Priority.ESSENTIAL, frame -> scheduleTopic.append(frame, cancel));
        CompletableFuture<Boolean> hit = write.outcome()
                .thenCompose(arrival -> releaser.ask(() -> ledger.victims().victimOf(arrival) != Victims.NONE));
        store.submit(write);
        return hit;
    }

    /** Delivers a record now, even while release is paused. Completes with whether it was still pending. */
    @SuppressWarnings("FutureReturnValueIgnored") // The inner future is composed.
    public CompletableFuture<Boolean> release(TimerRef ref) {
        Releaser.Question<CompletableFuture<Boolean>> plan = () -> planRelease(ref);
        return releaser.ask(plan).thenCompose(planned -> planned);
    }

    private CompletableFuture<Boolean> planRelease(TimerRef ref) throws IOException {
        Timer timer = resolve(ref);
        Optional<TimerEntry> entry = copy(timer);
        if (timer == null || entry.isEmpty()) {
            return CompletableFuture.completedFuture(false);
        }
        var delivery = new Delivery(store.log(), directory, List.of(timer), clock.wallMs());
        var withdrawal = new HeldRecords(0);
        withdrawal.addCancel(entry.get(), CancelEntry.Reason.RELEASE_HANDLE);
        long plannedThrough = ledger.arrivedThrough();
        // A step that has the timer is ahead of this write. Once this has had its turn, that step's outcome is known.
        boolean inStep = releaser.timersInFlight().contains(timer);
        var write = new OperatorWrite<>(delivery.entryBytes() + withdrawal.entryBytes(), Priority.RELEASE, frame -> {
            boolean clear = !inStep && !scheduleTopic.withdrawals().anyAfter(plannedThrough, delivery::isNamedBy);
            if (clear) {
                delivery.appendTo(frame);
                scheduleTopic.append(frame, withdrawal);
            }
            return clear;
        });
        Chore endPlan = releaser.beginPlan();
        store.submit(write);
        return write.outcome()
                .whenComplete((appended, failure) -> releaser.post(endPlan))
                .thenCompose(appended -> appended ? CompletableFuture.completedFuture(true) : release(ref));
    }
}
