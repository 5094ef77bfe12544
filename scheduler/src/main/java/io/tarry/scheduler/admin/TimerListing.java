package io.tarry.scheduler.admin;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.entry.SetAsideEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.index.DueScan;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.DamageLog;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.scheduler.pending.TimerHandles;
import io.tarry.scheduler.release.Releaser;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.queue.StoreReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Makes pages of pending records. The release thread searches the due index, and a reader thread reads the records. */
public record TimerListing(
        StoreReader store, PendingTimers timers, Releaser releaser, DamageLog damage, Executor readers) {
    private static final int MAX_PAGE_BYTES = 4 << 20;

    /**
     * Limits the headers in a page, because the code that shows a page makes objects for each header, however small it
     * is.
     */
    private static final int MAX_PAGE_HEADERS = 64 * 1024;

    /** Release waits while the index is searched for a page, so one search looks at no more timers than this. */
    private static final int MAX_PAGE_SCAN = 32 * 1024;

    /** The timers of a page, and the point at which the next page starts. That point is null after the last page. */
    private record Matches(List<Timer> timers, @Nullable Timer next) {}

    /** Returns false for the placeholder of a record that was set aside, and true for every other timer. */
    static boolean isRecord(Timer timer) {
        return timer.topic() != ScheduleTopic.NUMBER;
    }

    CompletableFuture<TimerPage> pending(OptionalInt topic, Timer after, long untilMs, int limit) {
        return releaser.ask(() -> topic.isPresent() && timers.pendingIn(topic.getAsInt()) <= 0
                        ? new Matches(List.of(), null)
                        : search(
                                timer -> isRecord(timer) && timer.topic() == topic.orElse(timer.topic()),
                                after,
                                Math.max(untilMs, 0) - 1,
                                limit))
                .thenApplyAsync(this::read, readers);
    }

    CompletableFuture<TimerPage> setAside(Timer after, int limit) {
        Timer from = Timer.point(SetAsideEntry.NEVER_MS, after.arrival());
        return releaser.ask(() -> search(timer -> !isRecord(timer), from, SetAsideEntry.NEVER_MS, limit))
                .thenApplyAsync(this::read, readers);
    }

    /**
     * Reads a timer's record on a reader thread. It fails with a {@link DamagedFileException} if the record cannot be
     * read.
     */
    CompletableFuture<Optional<TimerEntry>> read(Optional<Timer> timer) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return Optional.ofNullable(
                                timer.isEmpty()
                                        ? null
                                        : TimerEntry.copyAt(
                                                store.log(), timer.get().position()));
                    } catch (DamagedFileException e) {
                        throw new CompletionException(e);
                    }
                },
                readers);
    }

    private Matches search(Predicate<Timer> filter, Timer after, long lastDueMs, int limit) throws IOException {
        var found = new ArrayList<Timer>();
        try (DueScan scan = timers.due().scan(after, lastDueMs, releaser.timersInFlight())) {
            Timer last = after;
            long bytes = 0;
            int seen = 0;
            for (Timer next; (next = scan.next()) != null && next.dueMs() <= lastDueMs; last = next) {
                boolean wanted = filter.test(next) && timers.isPending(next);
                if (++seen > MAX_PAGE_SCAN || (wanted && (found.size() == limit || bytes >= MAX_PAGE_BYTES))) {
                    return new Matches(found, last);
                }
                if (wanted) {
                    found.add(next);
                    bytes += next.bytes();
                }
            }
            return new Matches(found, null);
        }
    }

    private TimerPage read(Matches matches) {
        var records = new ArrayList<TimerEntry>();
        var damaged = new ArrayList<DamagedTimer>();
        long headers = 0;
        try {
            for (Timer timer : matches.timers()) {
                headers += add(timer, records, damaged);
                if (headers >= MAX_PAGE_HEADERS) {
                    return new TimerPage(records, damaged, timer);
                }
            }
        } catch (DamagedFileException e) {
            throw new CompletionException(e);
        }
        return new TimerPage(records, damaged, matches.next());
    }

    /** Adds a timer's record to one of the two lists, and returns how many headers the record has. */
    private int add(Timer timer, List<TimerEntry> records, List<DamagedTimer> damaged) throws DamagedFileException {
        try {
            TimerEntry entry = TimerEntry.copyAt(store.log(), timer.position());
            if (entry != null && isRecord(timer)) {
                records.add(entry);
                return entry.record().headerCount();
            }
            if (entry != null) {
                damaged.add(new DamagedTimer(entry.handle(), SetAsideEntry.of(entry)));
            }
        } catch (DamagedFileException e) {
            damage.found(e);
            TimerHandle handle = TimerHandles.handleAt(store.queues(), timer.position());
            if (handle == null) {
                throw e;
            }
            damaged.add(new DamagedTimer(handle, SetAsideEntry.salvage(store.log(), timer)));
        }
        return 0;
    }
}
