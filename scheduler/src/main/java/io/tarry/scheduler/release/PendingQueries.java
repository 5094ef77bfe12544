package io.tarry.scheduler.release;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.accept.IdStates;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerKeys;
import io.tarry.scheduler.pending.IndexQuery;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.scheduler.pending.TimerFinder;
import io.tarry.store.command.LeaderState;
import io.tarry.store.command.WriteErrors;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.MappingLease;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Asks questions of the indexes, on the threads that own them. Each answer reflects every entry that had committed before the call. Futures
 * complete on the scheduler's threads, so callers must move slow work elsewhere. Thread-safe.
 */
public final class PendingQueries {
    /** A search on the resolver's thread. What it finds is valid only until it returns. */
    public interface Search<T> {
        T run(TimerFinder.AsOf asOf, MappingLease lease) throws IOException;
    }

    private final LeaderState leadership;
    private final Releaser releaser;
    private final PendingTimers pending;
    private final TimerFinder finder;
    private final Set<CompletableFuture<?>> unanswered = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    public PendingQueries(LeaderState leadership, Releaser releaser, PendingTimers pending, TimerFinder finder) {
        this.leadership = leadership;
        this.releaser = releaser;
        this.pending = pending;
        this.finder = finder;
    }

    public LeaderState leadership() {
        return leadership;
    }

    public Releaser releaser() {
        return releaser;
    }

    public PendingTimers pending() {
        return pending;
    }

    public TimerFinder finder() {
        return finder;
    }

    /** Fails the questions that the stopped threads will not answer. A write that waited for one for ever would never free its memory. */
    public void close() {
        closed = true;
        unanswered.forEach(answer -> answer.completeExceptionally(WriteErrors.refused(WriteRefusal.STOPPED)));
    }

    /**
     * Runs the supplier on the release thread, and then the query that it returns on the resolver's thread. Both see the log up to the same
     * entry.
     */
    @SuppressWarnings("CollectionUndefinedEquality") // The set compares futures by identity, as intended.
    public <T> CompletableFuture<T> askResolver(Supplier<IndexQuery<T>> query) {
        var answer = new CompletableFuture<T>();
        unanswered.add(answer);
        releaser.post(() -> pending.onResolver(query.get().into(answer)));
        if (closed) {
            close();
        }
        return answer.whenComplete((result, failure) -> unanswered.remove(answer));
    }

    /** Completes when every cancel and replacement has been resolved. */
    public CompletableFuture<?> whenResolved() {
        return askResolver(() -> () -> true);
    }

    /** Runs a search. For the given topics, it sees exactly the releases that came before the last resolved entry. */
    public <T> CompletableFuture<T> search(Collection<Integer> topics, Search<T> search) {
        return askResolver(() -> prepare(topics, search));
    }

    private <T> IndexQuery<T> prepare(Collection<Integer> topics, Search<T> search) {
        TimerFinder.AsOf asOf = pending.asOf(topics);
        return () -> {
            try (var lease = new MappingLease()) {
                return search.run(asOf, lease);
            }
        };
    }

    /**
     * Runs a search, and then a write that is based on it. Until that write has ended, the writer remembers the cancellations that came after the
     * search, so that the write can be checked against them.
     */
    public <T, R> CompletableFuture<R> searchAndWrite(
            Collection<Integer> topics, Search<T> search, Function<T, CompletableFuture<R>> write) {
        if (!leadership.isLeading()) {
            // The writer does not remember what a former leader appended, so the search has to come after all of that.
            return CompletableFuture.failedFuture(WriteErrors.refused(WriteRefusal.NOT_LEADER));
        }
        var endPlan = new AtomicReference<IoTask>(() -> {});
        return askResolver(() -> {
                    endPlan.set(releaser.beginPlan());
                    return prepare(topics, search);
                })
                .thenCompose(write)
                .whenComplete((result, failure) -> releaser.post(requireNonNull(endPlan.get())));
    }

    /** Looks up the ids of some timers that have conditions, and then runs the write that appends them. The timers must stay valid until it starts. */
    public <R> CompletableFuture<R> withIdStates(
            List<TimerEntry> conditional, Function<IdStates, CompletableFuture<R>> write) {
        return searchAndWrite(
                conditional.stream().map(TimerEntry::topic).toList(),
                (asOf, lease) -> {
                    var found = new HashMap<Long, TimerKeys>();
                    for (TimerEntry timer : conditional) {
                        ByteBuffer id = requireNonNull(timer.id());
                        long key = TimerKeys.ofId(timer.topic(), id);
                        TimerFinder.Found last = finder.byId(timer.topic(), id, asOf, lease);
                        if (last != null) {
                            found.put(
                                    key,
                                    last.entry() == null
                                            ? new TimerKeys(last.timer(), new long[] {key})
                                            : TimerKeys.of(
                                                    last.entry(), last.timer().position()));
                        }
                    }
                    return new IdStates(asOf.arrival(), found);
                },
                write);
    }
}
