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
 * Answers an operator's questions about pending records, and cancels or releases single ones. Thread-safe.
 *
 * <p>Each answer reflects every entry that had committed before the call. Futures may complete on the scheduler's
 * threads, so callers must move slow work elsewhere. A method that writes can fail with an {@code ApiException}.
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

    /**
     * Completes when the release thread has run once more, which shows that it is alive. It does not wait for cancels
     * to be resolved.
     */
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

    /**
     * Like {@link #stats}, but does not wait for unresolved cancels. The timers that those will cancel still count as
     * pending.
     */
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

    /**
     * Returns about this many pending timers, taken evenly from all of them. Callers estimate from them how the due
     * times are distributed.
     */
    public CompletableFuture<List<Timer>> sample(int count) {
        return whenResolved()
                .thenCompose(resolved -> releaser.ask(() -> pending.due()
                        .sample(count, timer -> TimerListing.isRecord(timer) && pending.isPending(timer))));
    }

    /**
     * Lists pending records that sort after a {@linkplain Timer#point point} and are due before a time.
     *
     * @param topic a topic's number, or empty for all topics
     */
    public CompletableFuture<TimerPage> list(OptionalInt topic, Timer after, long untilMs, int limit) {
        return whenResolved().thenCompose(resolved -> listing.pending(topic, after, untilMs, limit));
    }

    /** Lists the records that were set aside because they could not be read. They are in {@link TimerPage#damaged}. */
    public CompletableFuture<TimerPage> listSetAside(Timer after, int limit) {
        return whenResolved().thenCompose(resolved -> listing.setAside(after, limit));
    }

    public CompletableFuture<Boolean> isPending(TimerRef ref) {
        return resolve(ref).thenApply(Optional::isPresent);
    }

    /** Completes with the number of the record's topic, or empty if the record is not pending. */
    public CompletableFuture<Optional<Integer>> topicOf(TimerRef ref) {
        return resolve(ref).thenApply(found -> found.map(each -> each.timer().topic()));
    }

    /**
     * Completes with the record, or empty if it is not pending. It fails with a {@link DamagedFileException} if the
     * record cannot be read.
     */
    public CompletableFuture<Optional<TimerEntry>> find(TimerRef ref) {
        return resolve(ref)
                .thenCompose(found ->
                        listing.read(found.map(CancelResolver.Found::timer).filter(TimerListing::isRecord)));
    }

    /**
     * Cancels a record. Once the cancel is on disk, this completes with whether the record was still pending. If it
     * was, it will never be delivered.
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

    /** Like {@link #cancel}, but only cancels a record that is damaged or has been set aside. */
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
     * Writes a cancel, and completes with whether it found a pending timer. The query is chained before the cancel is
     * submitted. A later query could reach the resolver after cleaning has made the index forget the answer.
     */
    private CompletableFuture<Boolean> submit(TimerBatch cancel) {
        var arrival = new CompletableFuture<Long>();
        CompletableFuture<Boolean> found = arrival.thenCompose(
                each -> askResolver(() -> () -> pendingCheck.cancelled().cancelledAny(each)));
        writes.submit(new FunctionCommand<>(WritePriority.ESSENTIAL, cancel::maxEntryBytes, arrival, frame -> {
            frame.requireFlush(); // An operator cancels once and then relies on it, so a crash must not undo it.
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

    /**
     * Releases a timer. If it has been cancelled or taken by a release step meanwhile, the reference is resolved again,
     * because an id may name another timer by now.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The inner future is passed to thenCompose.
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
        // If a step in flight has this timer, the command below appends nothing. It still goes through the writer,
        // behind that step, so that the step's outcome is known when the caller tries again.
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
     * Runs the supplier on the release thread, and then the query that it returns on the resolver's thread. Both see
     * the log up to the same entry.
     */
    private <T> CompletableFuture<T> askResolver(Supplier<IndexQuery<T>> query) {
        var answer = new CompletableFuture<T>();
        releaser.post(() -> pending.onResolver(query.get().into(answer)));
        return answer;
    }
}
