package io.tarry.scheduler.admin;

import io.tarry.scheduler.accept.CancelBacklog;
import io.tarry.scheduler.accept.ScheduleWriter;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.DamageLog;
import io.tarry.scheduler.pending.PendingCheck;
import io.tarry.scheduler.pending.TimerCounters;
import io.tarry.scheduler.pending.TimerFinder;
import io.tarry.scheduler.pending.TimerHandles;
import io.tarry.scheduler.release.PendingQueries;
import io.tarry.scheduler.release.TargetPartition;
import io.tarry.scheduler.release.TimerRecords;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.sorted.IndexStorage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Cancels, releases and moves pending records for an operator. It reads the records on a reader thread, and the writer then checks that they are
 * still pending. If one is not, the edit is planned again without it. So an edit never revives or repeats a record. Thread-safe.
 */
public final class TimerEditor {
    private static final int MAX_WRITE_BYTES = 1 << 20;

    /** The count of one page of an edit. {@code next} is null after the last page. */
    public record Page(EditCount count, @Nullable EditCursor next) {}

    private final IndexStorage store;
    private final TargetPartition.Lookup partitions;
    private final Clock clock;
    private final ScheduleWriter writer;
    private final CancelBacklog backlog;
    private final PendingCheck pendingCheck;
    private final TimerSearch search;
    private final PendingQueries queries;
    private final TimerCounters counters;
    private final DamageLog damage;

    public TimerEditor(
            IndexStorage store,
            TargetPartition.Lookup partitions,
            Clock clock,
            ScheduleWriter writer,
            CancelBacklog backlog,
            PendingCheck pendingCheck,
            TimerSearch search,
            TimerCounters counters,
            DamageLog damage) {
        this.store = store;
        this.partitions = partitions;
        this.clock = clock;
        this.writer = writer;
        this.backlog = backlog;
        this.pendingCheck = pendingCheck;
        this.search = search;
        this.queries = search.queries();
        this.counters = counters;
        this.damage = damage;
    }

    /**
     * Writes one cancel, and completes with how many timers it has cancelled. The query is chained before the cancel is submitted. A later query
     * could reach the resolver after cleaning has made the index forget the answer.
     */
    CompletableFuture<Long> submitCancel(TimerBatch cancel) {
        var arrival = new CompletableFuture<Long>();
        CompletableFuture<Long> count = arrival.thenCompose(
                each -> queries.askResolver(() -> () -> pendingCheck.cancelled().countCancelledBy(each)));
        store.submit(new FunctionCommand<>(WritePriority.ESSENTIAL, cancel::maxEntryBytes, arrival, frame -> {
            frame.requireFlush(); // An operator cancels once and then relies on it, so a crash must not undo it.
            return writer.append(frame, cancel);
        }));
        return count;
    }

    /** Edits, or with {@code dryRun} only counts, the next few thousand records of a selection. {@code from} is null for the first page. */
    CompletableFuture<Page> editPage(
            TimerSelection selection, TimerEdit edit, @Nullable EditCursor from, boolean dryRun) {
        return search.find(selection, from == null ? ListCursor.START : from.list(), TimerSearch.TAG_GROUP_TIMERS)
                .thenCompose(matches -> {
                    long arrivedThrough = from == null ? matches.arrivedThrough() : from.arrivedThrough();
                    EditCursor next = matches.next() == null ? null : new EditCursor(arrivedThrough, matches.next());
                    return edit(new Request(edit, arrivedThrough, dryRun), matches.timers())
                            .thenApply(count -> new Page(count, next));
                });
    }

    /** Edits one timer, if it is still pending. */
    CompletableFuture<EditCount> editOne(Timer timer, TimerEdit edit, boolean dryRun) {
        return edit(new Request(edit, Long.MAX_VALUE, dryRun), List.of(timer));
    }

    /** An edit of the timers up to an arrival. */
    private record Request(TimerEdit edit, long arrivedThrough, boolean dryRun) {
        boolean cancels() {
            return edit instanceof TimerEdit.Cancel;
        }
    }

    /** Edits the timers in order, in as many writes as their size needs. */
    private CompletableFuture<EditCount> edit(Request request, List<Timer> timers) {
        if (timers.isEmpty()) {
            return CompletableFuture.completedFuture(EditCount.NONE);
        }
        long roomBytes = Math.min(MAX_WRITE_BYTES, store.maxEntryBytes() / TimerEntry.MAX_RELEASE_FACTOR);
        int count = 0;
        for (; count < timers.size() && (count == 0 || bytesToEdit(timers.get(count)) <= roomBytes); count++) {
            roomBytes -= bytesToEdit(timers.get(count));
        }
        List<Timer> first = timers.subList(0, count);
        List<Timer> rest = timers.subList(count, timers.size());
        return backlog.admit(0, () -> {})
                .thenCompose(admitted -> editInOneWrite(request, first))
                .thenCompose(done -> edit(request, rest).thenApply(done::plus));
    }

    private static long bytesToEdit(Timer timer) {
        return (long) timer.bytes() + TimerEntry.MAX_RELEASE_GROWTH_BYTES;
    }

    private CompletableFuture<EditCount> editInOneWrite(Request request, List<Timer> timers) {
        return queries.searchAndWrite(
                        timers.stream().map(Timer::topic).toList(),
                        (asOf, lease) -> asOf,
                        asOf -> CompletableFuture.supplyAsync(() -> plan(request, timers, asOf), search.readers())
                                .thenCompose(plan -> write(request, plan, asOf.arrival())))
                .thenCompose(count ->
                        count.map(CompletableFuture::completedFuture).orElseGet(() -> editInOneWrite(request, timers)));
    }

    private EditPlan plan(Request request, List<Timer> timers, TimerFinder.AsOf asOf) {
        boolean hasHistory = queries.leadership().featureLevel().hasReached(FeatureLevel.SCHEDULES);
        try (var records = new TimerRecords(stillToEdit(request, timers, asOf), this::read)) {
            var plan = new EditPlan(
                    request.edit(),
                    records,
                    partitions,
                    topic -> hasHistory && partitions.keepsHistory(topic),
                    clock.wallMs());
            for (Timer timer : records.damaged()) {
                plan.addDamaged(
                        timer, request.cancels() ? TimerHandles.handleAt(store.queues(), timer.position()) : null);
            }
            return plan;
        } catch (IOException e) {
            throw new CompletionException(e);
        }
    }

    private List<Timer> stillToEdit(Request request, List<Timer> timers, TimerFinder.AsOf asOf) throws IOException {
        var chosen = new ArrayList<Timer>();
        for (Timer timer : timers) {
            boolean isInEdit = timer.arrival() <= request.arrivedThrough()
                    && pendingCheck.isPending(timer, asOf.progress().apply(timer.topic()));
            if (isInEdit || (request.cancels() && isOfSeries(timer))) {
                chosen.add(timer);
            }
        }
        return chosen;
    }

    /** A series gets a new timer with each occurrence. To cancel it, neither the arrival of that timer nor its release since the search matters. */
    private boolean isOfSeries(Timer timer) throws IOException {
        try (var lease = new MappingLease()) {
            TimerEntry record = read(timer, lease);
            return record != null
                    && record.repeats()
                    && !pendingCheck.cancelled().contains(timer.position());
        } catch (DamagedFileException reportedByRead) {
            return false;
        }
    }

    private @Nullable TimerEntry read(Timer timer, MappingLease lease) throws DamagedFileException {
        try {
            return TimerEntry.read(store.log(), timer.position(), lease);
        } catch (DamagedFileException e) {
            damage.found(e);
            throw e;
        }
    }

    /** Completes with the plan's count, or empty if the plan was out of date. */
    private CompletableFuture<Optional<EditCount>> write(Request request, EditPlan plan, long plannedThrough) {
        if (request.dryRun() || plan.count().changed() == 0) {
            return CompletableFuture.completedFuture(Optional.of(plan.count()));
        }
        // A record that was accepted before the broker kept a history may fill a frame without one.
        boolean withHistory = plan.historyBytes() <= store.maxEntryBytes() - plan.entryBytes();
        int maxBytes = plan.entryBytes() + (withHistory ? plan.historyBytes() : 0);
        return FunctionCommand.submit(store, priorityOf(request.edit()), () -> maxBytes, frame -> {
            frame.requireFlush();
            if (!plan.isCurrent(writer, plannedThrough)) {
                return Optional.empty();
            }
            plan.appendTo(frame, writer, withHistory);
            counters.noteReleased(plan.extraCopies());
            return Optional.of(plan.count());
        });
    }

    private static WritePriority priorityOf(TimerEdit edit) {
        if (edit instanceof TimerEdit.Move) {
            return WritePriority.PRODUCE;
        }
        return edit instanceof TimerEdit.Release ? WritePriority.RELEASE : WritePriority.ESSENTIAL;
    }
}
