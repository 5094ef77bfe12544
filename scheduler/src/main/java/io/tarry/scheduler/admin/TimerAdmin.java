package io.tarry.scheduler.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.history.HistoryCursor;
import io.tarry.scheduler.history.HistoryPage;
import io.tarry.scheduler.history.HistoryReader;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.index.TimerSample;
import io.tarry.scheduler.pending.IndexQuery;
import io.tarry.scheduler.pending.OutcomeRecorder;
import io.tarry.scheduler.pending.TimerFinder;
import io.tarry.scheduler.release.PendingQueries;
import io.tarry.scheduler.release.Releaser;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.file.DamagedFileException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Answers an operator's questions about pending records, and changes them. Thread-safe.
 *
 * <p>Each answer reflects every entry that had committed before the call. Futures may complete on the scheduler's threads, so callers must move
 * slow work elsewhere. A method that writes can fail with an {@code ApiException}.
 */
public final class TimerAdmin {
    public static final int MAX_PAGE_RECORDS = 1000;

    /** A pending timer. If its entry is damaged, only the position can be relied on. */
    private record Resolved(Timer timer, boolean damaged) {}

    /** A part of a count. {@code next} is null after the last part. */
    public record CountPage(int records, @Nullable ListCursor next) {}

    private final PendingQueries queries;
    private final TimerStatistics statistics;
    private final TimerListing listing;
    private final TimerEditor editor;
    private final OutcomeRecorder outcomes;
    private final HistoryReader history;

    public TimerAdmin(
            PendingQueries queries,
            TimerStatistics statistics,
            TimerListing listing,
            TimerEditor editor,
            OutcomeRecorder outcomes,
            HistoryReader history) {
        this.queries = queries;
        this.statistics = statistics;
        this.listing = listing;
        this.editor = editor;
        this.outcomes = outcomes;
        this.history = history;
    }

    /** Completes when the release thread has run once more, which shows that it is alive. It does not wait for cancels to be resolved. */
    public CompletableFuture<?> ping() {
        return queries.releaser().ask(() -> true);
    }

    public CompletableFuture<TimerStats> stats() {
        return statistics.exact();
    }

    /** Like {@link #stats}, but does not wait for unresolved cancels. The timers that those will cancel still count as pending. */
    public CompletableFuture<TimerStats> quickStats() {
        return statistics.quick();
    }

    /** Returns about this many pending timers, taken evenly from those of one topic or of all. Callers estimate from them how the records are distributed. */
    public CompletableFuture<List<Timer>> sample(OptionalInt topic, int count) {
        return sample(topic, 0, Long.MAX_VALUE, count).thenApply(TimerSample::timers);
    }

    /** Like the other {@code sample}, among the timers that are due from one time and before another. */
    public CompletableFuture<TimerSample> sample(OptionalInt topic, long fromMs, long untilMs, int count) {
        return queries.whenResolved()
                .thenCompose(resolved -> queries.releaser().ask(() -> {
                    TimerSample indexed = queries.pending().due().sample(topic, fromMs, untilMs, count);
                    var candidates = new ArrayList<>(indexed.timers());
                    // The few timers that release has taken out of the index matter only if the sample is otherwise
                    // complete.
                    if (indexed.stride() == 1) {
                        queries.releaser().timersInFlight().stream()
                                .filter(timer -> timer.topic() == topic.orElse(timer.topic())
                                        && timer.dueMs() >= fromMs
                                        && timer.dueMs() < untilMs)
                                .forEach(candidates::add);
                    }
                    var sample = new ArrayList<Timer>();
                    for (Timer timer : candidates) {
                        if (TimerSearch.isRecord(timer) && queries.pending().isPending(timer)) {
                            sample.add(timer);
                        }
                    }
                    return new TimerSample(sample, indexed.stride());
                }));
    }

    /** Waits until release has caught up, and completes with the first time up to {@code untilMs} at which a test clock has to stop. */
    public CompletableFuture<Long> nextClockStopMs(long untilMs) {
        Releaser releaser = queries.releaser();
        return releaser.whenCaughtUp().thenCompose(caughtUp -> releaser.ask(() -> releaser.nextClockStopMs(untilMs)));
    }

    public CompletableFuture<TimerPage> list(TimerSelection selection, ListCursor from, int limit) {
        return listing.list(selection, from, limit);
    }

    /** Counts the next few thousand records of a selection, without reading them where it can. */
    public CompletableFuture<CountPage> count(TimerSelection selection, ListCursor from) {
        return listing.search()
                .find(selection, from, TimerSearch.TAG_GROUP_TIMERS)
                .thenApply(matches -> new CountPage(matches.timers().size(), matches.next()));
    }

    /** Lists the records that were set aside because they could not be read. They are in {@link TimerPage#damaged}. */
    public CompletableFuture<TimerPage> listSetAside(ListCursor from, int limit) {
        return listing.list(TimerSelection.of(OptionalInt.of(ScheduleTopic.NUMBER)), from, limit);
    }

    /** Reads a page of an id's history. On a follower, it waits until the leader has recorded the latest events. */
    public CompletableFuture<HistoryPage> history(int topic, ByteBuffer id, HistoryCursor from, int limit) {
        return whenHistoryIsRecorded().thenCompose(recorded -> history.read(topic, id, from, limit));
    }

    /** See {@link OutcomeRecorder#whenRecorded}. */
    @SuppressWarnings("FutureReturnValueIgnored") // The inner future is passed to thenCompose.
    public CompletableFuture<?> whenHistoryIsRecorded() {
        IndexQuery<CompletableFuture<Boolean>> query = outcomes::whenRecorded;
        return queries.askResolver(() -> query).thenCompose(recorded -> recorded);
    }

    public CompletableFuture<Boolean> isPending(TimerRef ref) {
        return resolve(ref).thenApply(Optional::isPresent);
    }

    /** Completes with the number of the record's topic, or empty if the record is not pending. */
    public CompletableFuture<Optional<Integer>> topicOf(TimerRef ref) {
        return resolve(ref).thenApply(found -> found.map(each -> each.timer().topic()));
    }

    /** Completes with the record, or empty if it is not pending. It fails with a {@link DamagedFileException} if the record cannot be read. */
    public CompletableFuture<Optional<TimerEntry>> find(TimerRef ref) {
        return resolve(ref)
                .thenCompose(found -> listing.read(found.map(Resolved::timer).filter(TimerSearch::isRecord)));
    }

    /** Cancels a record. Once the cancel is on disk, this completes with whether the record was still pending. If it was, it will never be delivered. */
    public CompletableFuture<Boolean> cancel(TimerRef ref) {
        if (ref instanceof TimerRef.ByHandle byHandle) {
            return cancelIf(byHandle, found -> true);
        }
        var byId = (TimerRef.ById) ref;
        var cancel = new TimerBatch(0);
        cancel.addCancel(byId.topic(), CancelEntry.Reason.CANCEL_ID, byId.id());
        return editor.submitCancel(cancel).thenApply(count -> count > 0);
    }

    /** Cancels every record with a tag, with one small entry. Once that is on disk, this completes with how many were pending. */
    public CompletableFuture<Long> cancelTag(int topic, ByteBuffer tag) {
        queries.leadership().featureLevel().require(FeatureLevel.SCHEDULES, "Cancelling by tag");
        var cancel = new TimerBatch(0);
        cancel.addCancel(topic, CancelEntry.Reason.CANCEL_TAG, tag);
        return editor.submitCancel(cancel);
    }

    /** Like {@link #cancel}, but only cancels a record that is damaged or has been set aside. */
    public CompletableFuture<Boolean> dropDamaged(TimerHandle handle) {
        return cancelIf(
                new TimerRef.ByHandle(handle), found -> found.damaged() || !TimerSearch.isRecord(found.timer()));
    }

    private CompletableFuture<Boolean> cancelIf(TimerRef.ByHandle ref, Predicate<Resolved> condition) {
        return resolve(ref).thenCompose(found -> {
            if (found.filter(condition).isEmpty()) {
                return completedFuture(false);
            }
            var cancel = new TimerBatch(0);
            cancel.addCancel(found.orElseThrow().timer().topic(), CancelEntry.Reason.CANCEL_HANDLE, ref.handle());
            return editor.submitCancel(cancel).thenApply(count -> count > 0);
        });
    }

    /** Delivers a record now, even while release is paused. Completes with whether it was still pending. */
    public CompletableFuture<Boolean> release(TimerRef ref) {
        return edit(ref, new TimerEdit.Release(), /* dryRun= */ false).thenApply(count -> count.changed() > 0);
    }

    /** Edits one record. It fails with a {@link DamagedFileException} if the record cannot be read. */
    public CompletableFuture<EditCount> edit(TimerRef ref, TimerEdit edit, boolean dryRun) {
        requireLevelFor(edit);
        return resolve(ref).thenCompose(found -> {
            if (found.isEmpty() || !TimerSearch.isRecord(found.get().timer())) {
                return completedFuture(EditCount.NONE);
            }
            // Reading a damaged record reports the damage. If the timer has ended meanwhile, an id may name another one
            // by now.
            return listing.read(found.filter(Resolved::damaged).map(Resolved::timer))
                    .thenCompose(readable -> editor.editOne(found.get().timer(), edit, dryRun))
                    .thenCompose(
                            count -> count.equals(EditCount.NONE) ? edit(ref, edit, dryRun) : completedFuture(count));
        });
    }

    /**
     * Edits the next few thousand records of a selection, or only counts them. Call it again with the page's cursor until there is none. Records
     * that arrive meanwhile are left alone.
     */
    public CompletableFuture<TimerEditor.Page> edit(
            TimerSelection selection, TimerEdit edit, @Nullable EditCursor from, boolean dryRun) {
        requireLevelFor(edit);
        return editor.editPage(selection, edit, from, dryRun);
    }

    private void requireLevelFor(TimerEdit edit) {
        if (edit instanceof TimerEdit.Move) {
            queries.leadership().featureLevel().require(FeatureLevel.SCHEDULES, "Moving records");
        }
    }

    private CompletableFuture<Optional<Resolved>> resolve(TimerRef ref) {
        TimerFinder finder = queries.finder();
        return queries.search(
                ref instanceof TimerRef.ById named ? List.of(named.topic()) : List.of(),
                (asOf, lease) -> Optional.ofNullable(
                                ref instanceof TimerRef.ById byId
                                        ? finder.byId(byId.topic(), byId.id(), asOf, lease)
                                        : finder.byHandle(((TimerRef.ByHandle) ref).handle(), asOf, lease))
                        .map(found -> new Resolved(found.timer(), found.entry() == null)));
    }
}
