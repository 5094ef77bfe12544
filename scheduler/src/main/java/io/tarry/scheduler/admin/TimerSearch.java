package io.tarry.scheduler.admin;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.index.DueScan;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.scheduler.pending.TimerFinder;
import io.tarry.scheduler.release.PendingQueries;
import io.tarry.store.file.MappingLease;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the pending timers of a {@link TimerSelection}, a page at a time. The cost follows the timers of the topic or the tag, and not those of
 * the whole broker. Thread-safe.
 */
public record TimerSearch(PendingQueries queries, Executor readers) {
    /**
     * The index of tags is in the order in which timers arrived. They are read in groups of this size, and each group is sorted by due time. To sort
     * more, every page would have to read all of them.
     */
    static final int TAG_GROUP_TIMERS = 10_000;

    /** Release waits while the due index is searched, so one search looks at no more timers than this. */
    private static final int MAX_SCAN = 16 * 1024;

    /**
     * Some timers in order.
     *
     * @param from a cursor from which a page can {@linkplain ListCursor#resumingAfter resume after} any of the timers
     * @param next where the next page starts, or null after the last page
     * @param arrivedThrough the last arrival at the time of the search
     */
    record Matches(
            List<Timer> timers, ListCursor from, @Nullable ListCursor next, long arrivedThrough) {}

    /** Returns false for the placeholder of a record that was set aside, and true for every other timer. */
    static boolean isRecord(Timer timer) {
        return timer.topic() != ScheduleTopic.NUMBER;
    }

    /** Finds up to {@code limit} timers. The result is empty only if there are no more. */
    CompletableFuture<Matches> find(TimerSelection selection, ListCursor from, int limit) {
        CompletableFuture<Matches> page = selection.tag().isPresent()
                ? byTag(selection, from, limit)
                : queries.whenResolved()
                        .thenCompose(resolved -> queries.releaser().ask(() -> byDueTime(selection, from, limit)));
        return page.thenCompose(matches -> matches.timers().isEmpty() && matches.next() != null
                ? find(selection, matches.next(), limit)
                : CompletableFuture.completedFuture(matches));
    }

    private static Timer startOf(TimerSelection selection, ListCursor from) {
        return Collections.max(List.of(from.after(), Timer.point(selection.fromMs(), 0)));
    }

    private Matches byDueTime(TimerSelection selection, ListCursor from, int limit) throws IOException {
        PendingTimers pending = queries.pending();
        Timer last = startOf(selection, from);
        // A placeholder is due at the largest time, so that time cannot be left out.
        long lastDueMs = selection.untilMs() == Long.MAX_VALUE ? Long.MAX_VALUE : Math.max(selection.untilMs(), 0) - 1;
        IntPredicate topics = topic -> selection.topic().isEmpty()
                ? topic != ScheduleTopic.NUMBER && pending.pendingIn(topic).timers() > 0
                : topic == selection.topic().getAsInt();
        var found = new ArrayList<Timer>();
        if (selection.topic().isPresent()
                && pending.pendingIn(selection.topic().getAsInt()).timers() == 0) {
            return new Matches(found, from, null, pending.arrivedThrough());
        }
        DueScan scan = selection.topic().isPresent()
                ? pending.due().scan(selection.topic().getAsInt(), last, lastDueMs)
                : pending.due().scan(topics, last, lastDueMs);
        scan.include(queries.releaser().timersInFlight().stream()
                .filter(timer -> topics.test(timer.topic()))
                .toList());
        int seen = 0;
        for (Timer next; (next = scan.next()) != null; last = next) {
            boolean wanted = pending.isPending(next);
            if (++seen > MAX_SCAN || (wanted && found.size() == limit)) {
                return new Matches(found, from, ListCursor.after(last), pending.arrivedThrough());
            }
            if (wanted) {
                found.add(next);
            }
        }
        return new Matches(found, from, null, pending.arrivedThrough());
    }

    private CompletableFuture<Matches> byTag(TimerSelection selection, ListCursor from, int limit) {
        int topic = selection.topic().orElseThrow();
        long endPosition = from.groupEnd() == 0 ? Long.MAX_VALUE : from.groupEnd();
        return queries.search(
                        List.of(topic),
                        (asOf, lease) -> new TagGroup(
                                queries.finder()
                                        .candidatesByTag(
                                                topic,
                                                selection.tag().orElseThrow(),
                                                from.groupFrom(),
                                                endPosition,
                                                TAG_GROUP_TIMERS),
                                asOf))
                .thenApplyAsync(group -> pageOf(group, selection, from, limit), readers);
    }

    private record TagGroup(List<Long> positions, TimerFinder.AsOf asOf) {}

    private Matches pageOf(TagGroup group, TimerSelection selection, ListCursor from, int limit) {
        Timer after = startOf(selection, from);
        var found = new ArrayList<Timer>();
        try (var lease = new MappingLease()) {
            for (long position : group.positions()) {
                TimerFinder.Found each = queries.finder()
                        .byTagAt(
                                position,
                                selection.topic().orElseThrow(),
                                selection.tag().orElseThrow(),
                                group.asOf(),
                                lease);
                if (each != null
                        && each.timer().compareTo(after) > 0
                        && each.timer().dueMs() < selection.untilMs()) {
                    found.add(each.timer());
                }
            }
        } catch (IOException e) {
            throw new CompletionException(e);
        }
        Collections.sort(found);
        // The last group is left open, so that it gets the timers that arrive between two pages.
        boolean isFull = group.positions().size() == TAG_GROUP_TIMERS;
        long groupEnd =
                from.groupEnd() == 0 && isFull ? group.positions().get(TAG_GROUP_TIMERS - 1) + 1 : from.groupEnd();
        var inGroup = new ListCursor(after, from.groupFrom(), groupEnd);
        if (found.size() > limit) {
            return new Matches(
                    found.subList(0, limit),
                    inGroup,
                    inGroup.resumingAfter(found.get(limit - 1)),
                    group.asOf().arrival());
        }
        return new Matches(
                found,
                inGroup,
                groupEnd == 0 ? null : new ListCursor(ListCursor.START.after(), groupEnd, 0),
                group.asOf().arrival());
    }
}
