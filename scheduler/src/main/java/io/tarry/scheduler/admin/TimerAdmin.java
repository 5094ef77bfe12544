package io.tarry.scheduler.admin;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.ReleaseProgress;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.CancelResolver;
import io.tarry.scheduler.pending.IndexQuery;
import io.tarry.scheduler.pending.PendingCheck;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.scheduler.pending.TimerCounters;
import io.tarry.scheduler.release.ReleasePlan;
import io.tarry.scheduler.release.Releaser;
import io.tarry.scheduler.release.TargetPartition;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.env.Clock;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.CommitLog;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What an operator asks of the scheduler. Thread-safe. Each answer covers all that had committed before the call.
 * Futures may complete on the scheduler's threads, so move anything slow elsewhere. One that writes can fail with an
 * {@code ApiException}.
 */
public final class TimerAdmin {
    public static final int MAX_PAGE_RECORDS = 1000;

    private final CommitLog log;
    private final WriteQueue writes;
    private final TargetPartition.Lookup partitions;
    private final Clock clock;
    private final PendingCheck pendingCheck;
    private final ScheduleTopic scheduleTopic;
    private final PendingTimers pending;
    private final CancelResolver resolver;
    private final TimerCounters counters;
    private final Releaser releaser;
    private final TimerListing listing;

    public TimerAdmin(
            CommitLog log,
            WriteQueue writes,
            TargetPartition.Lookup partitions,
            Clock clock,
            PendingCheck pendingCheck,
            ScheduleTopic scheduleTopic,
            PendingTimers pending,
            CancelResolver resolver,
            TimerCounters counters,
            Releaser releaser,
            TimerListing listing) {
        this.log = log;
        this.writes = writes;
        this.partitions = partitions;
        this.clock = clock;
        this.pendingCheck = pendingCheck;
        this.scheduleTopic = scheduleTopic;
        this.pending = pending;
        this.resolver = resolver;
        this.counters = counters;
        this.releaser = releaser;
        this.listing = listing;
    }

    /** Completes when the release thread has had a turn. It does not wait for cancels to be resolved. */
    public CompletableFuture<?> ping() {
        return releaser.ask(() -> true);
    }

    public CompletableFuture<TimerStats> stats() {
        return askResolver(() -> {
                    Map<Integer, Long> unreleased = pending.unreleasedByTopic();
                    return () -> PendingTimers.pendingByTopic(unreleased, resolver.cancelledByTopic());
                })
                .thenCompose(this::statsWith);
    }

    /** The same without waiting for the cancels that are still being resolved, which the counts then leave out. */
    public CompletableFuture<TimerStats> quickStats() {
        return releaser.ask(() -> {
                    Map<Integer, Long> unreleased = pending.unreleasedByTopic();
                    return PendingTimers.pendingByTopic(
                            unreleased,
                            unreleased.keySet().stream()
                                    .collect(Collectors.toMap(topic -> topic, resolver::cancelledIn)));
                })
                .thenCompose(this::statsWith);
    }

    private CompletableFuture<TimerStats> statsWith(Map<Integer, Long> counts) {
        return releaser.ask(() -> statsIfSettled(counts))
                .thenCompose(
                        stats -> stats.map(CompletableFuture::completedFuture).orElseGet(() -> statsWith(counts)));
    }

    private Optional<TimerStats> statsIfSettled(Map<Integer, Long> counts) throws IOException {
        if (!releaser.skipToPending()) {
            return Optional.empty();
        }
        var pendingByTopic = new HashMap<>(counts);
        long setAside = requireNonNullElse(pendingByTopic.remove(ScheduleTopic.NUMBER), 0L);
        return Optional.of(new TimerStats(
                pendingByTopic,
                setAside,
                Stream.concat(
                                releaser.timersInFlight().stream(),
                                Stream.ofNullable(pending.due().peek()))
                        .filter(TimerListing::isRecord)
                        .mapToLong(Timer::dueMs)
                        .min(),
                releaser.isPaused(),
                counters.releasedRecords(),
                counters.cancelledRecords(),
                counters.replacedRecords(),
                counters.missedCancels(),
                releaser.lateness()));
    }

    /** About this many pending timers, spread evenly over all, from which to estimate how they spread over time. */
    public CompletableFuture<List<Timer>> sample(int count) {
        return whenResolved()
                .thenCompose(resolved -> releaser.ask(() -> pending.due()
                        .sample(count, timer -> TimerListing.isRecord(timer) && pending.isPending(timer))));
    }

    /**
     * Lists pending records that sort after a {@linkplain Timer#point point}, and are due before a time.
     *
     * @param topic a topic's number, or empty for all
     */
    public CompletableFuture<TimerPage> list(OptionalInt topic, Timer after, long untilMs, int limit) {
        return whenResolved().thenCompose(resolved -> listing.pending(topic, after, untilMs, limit));
    }

    /** Lists the records that were set aside because they could not be read, as the page's damaged ones. */
    public CompletableFuture<TimerPage> listSetAside(Timer after, int limit) {
        return whenResolved().thenCompose(resolved -> listing.setAside(after, limit));
    }

    public CompletableFuture<Boolean> isPending(TimerRef ref) {
        return resolve(ref).thenApply(Optional::isPresent);
    }

    /** Completes with the number of the record's topic, if it is pending. */
    public CompletableFuture<Optional<Integer>> topicOf(TimerRef ref) {
        return resolve(ref).thenApply(found -> found.map(each -> each.timer().topic()));
    }

    /**
     * Completes with the record, if it is pending. It fails with a {@link DamagedFileException} if that cannot be read.
     */
    public CompletableFuture<Optional<TimerEntry>> find(TimerRef ref) {
        return resolve(ref)
                .thenCompose(found ->
                        listing.read(found.map(CancelResolver.Found::timer).filter(TimerListing::isRecord)));
    }

    /**
     * Completes, once the cancel is on disk, with whether it was in time: if so, the record will never be delivered.
     */
    public CompletableFuture<Boolean> cancel(TimerRef ref) {
        if (ref instanceof TimerRef.ByHandle byHandle) {
            return cancelIf(byHandle, found -> true);
        }
        var byId = (TimerRef.ById) ref;
        var cancel = new TimerBatch(0);
        cancel.addCancel(byId.topic(), CancelEntry.Reason.CANCEL_ID, byId.id());
        return submit(cancel);
    }

    /** The same, but only for a record that is damaged or has been set aside. */
    public CompletableFuture<Boolean> dropDamaged(TimerHandle handle) {
        return cancelIf(
                new TimerRef.ByHandle(handle), found -> found.damaged() || !TimerListing.isRecord(found.timer()));
    }

    private CompletableFuture<Boolean> cancelIf(TimerRef.ByHandle ref, Predicate<CancelResolver.Found> condition) {
        return resolve(ref).thenCompose(found -> {
            if (found.filter(condition).isEmpty()) {
                return completedFuture(false);
            }
            var cancel = new TimerBatch(0);
            cancel.addCancel(found.orElseThrow().timer().topic(), CancelEntry.Reason.CANCEL_HANDLE, ref.handle());
            return submit(cancel);
        });
    }

    /**
     * Writes a cancel, and asks whether it found a pending timer. The question is chained before the cancel can commit,
     * so that it reaches the resolver before cleaning can have made the index forget the answer.
     */
    private CompletableFuture<Boolean> submit(TimerBatch cancel) {
        var arrival = new CompletableFuture<Long>();
        CompletableFuture<Boolean> found = arrival.thenCompose(
                each -> askResolver(() -> () -> pendingCheck.cancelled().cancelledAny(each)));
        writes.submit(new FunctionCommand<>(WritePriority.ESSENTIAL, cancel::maxEntryBytes, arrival, frame -> {
            frame.requireFlush(); // An operator acts once and then relies on it.
            return scheduleTopic.append(frame, cancel);
        }));
        return found;
    }

    /** Delivers a record now, even while release is paused. Completes with whether it was still pending. */
    public CompletableFuture<Boolean> release(TimerRef ref) {
        return resolve(ref)
                .thenCompose(found -> found.map(CancelResolver.Found::timer)
                        .filter(TimerListing::isRecord)
                        .map(timer -> release(ref, timer))
                        .orElseGet(() -> completedFuture(false)));
    }

    /** If the timer has been withdrawn or taken meanwhile, it starts again, because the id may name another by now. */
    @SuppressWarnings("FutureReturnValueIgnored") // The inner future is composed.
    private CompletableFuture<Boolean> release(TimerRef ref, Timer timer) {
        IndexQuery<CompletableFuture<Boolean>> plan = () -> planRelease(timer);
        return releaser.ask(plan)
                .thenCompose(planned -> planned)
                .thenCompose(appended -> appended ? completedFuture(true) : release(ref));
    }

    private CompletableFuture<Boolean> planRelease(Timer timer) throws IOException {
        TimerEntry record = pending.isPending(timer) ? TimerEntry.copyAt(log, timer.position()) : null;
        if (record == null) {
            return completedFuture(false);
        }
        var plan = new ReleasePlan(
                List.of(timer), pending.unresolved(), (each, lease) -> record, partitions, clock.wallMs());
        var cancellation = new TimerBatch(0);
        cancellation.addCancel(timer.topic(), CancelEntry.Reason.RELEASE_HANDLE, record.handle());
        long plannedThrough = pending.arrivedThrough();
        // A step that has the timer is ahead of this write. Once this has had its turn, that step's outcome is known.
        boolean isTaken = plan.timers().isEmpty() || releaser.timersInFlight().contains(timer);
        IoTask endPlan = releaser.beginPlan();
        int maxBytes = plan.batches().entryBytes() + cancellation.entryBytes();
        return FunctionCommand.submit(writes, WritePriority.RELEASE, () -> maxBytes, frame -> {
                    frame.requireFlush();
                    boolean clear =
                            !isTaken && !scheduleTopic.cancellations().anyAfter(plannedThrough, plan::isNamedBy);
                    if (clear) {
                        plan.batches().appendTo(frame);
                        scheduleTopic.append(frame, cancellation);
                    }
                    return clear;
                })
                .whenComplete((appended, failure) -> releaser.post(endPlan));
    }

    private CompletableFuture<Optional<CancelResolver.Found>> resolve(TimerRef ref) {
        return askResolver(() -> {
            ReleaseProgress progress = pending.progress();
            long arrivedThrough = pending.arrivedThrough();
            return () -> Optional.ofNullable(
                    ref instanceof TimerRef.ById byId
                            ? resolver.find(byId.topic(), byId.id(), progress, arrivedThrough)
                            : resolver.find(((TimerRef.ByHandle) ref).handle(), progress, arrivedThrough));
        });
    }

    private CompletableFuture<?> whenResolved() {
        return askResolver(() -> () -> true);
    }

    /**
     * The supplier runs on the release thread, and its question on the resolver's. Both see the log up to the same
     * entry.
     */
    private <T> CompletableFuture<T> askResolver(Supplier<IndexQuery<T>> query) {
        var answer = new CompletableFuture<T>();
        releaser.post(() -> pending.onResolver(query.get().into(answer)));
        return answer;
    }
}
