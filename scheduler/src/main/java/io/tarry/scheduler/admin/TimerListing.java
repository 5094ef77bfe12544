package io.tarry.scheduler.admin;

import io.tarry.scheduler.entry.SetAsideEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.DamageLog;
import io.tarry.scheduler.pending.TimerHandles;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.queue.StoreReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;

/** Makes pages of pending records, by reading the timers that a {@link TimerSearch} has found on a reader thread. */
public record TimerListing(StoreReader store, TimerSearch search, DamageLog damage, Executor readers) {
    private static final int MAX_PAGE_BYTES = 4 << 20;

    /** Limits the headers in a page, because the code that shows a page makes objects for each header, however small it is. */
    private static final int MAX_PAGE_HEADERS = 64 * 1024;

    CompletableFuture<TimerPage> list(TimerSelection selection, ListCursor from, int limit) {
        return search.find(selection, from, limit).thenApplyAsync(this::read, readers);
    }

    /** Reads a timer's record on a reader thread. It fails with a {@link DamagedFileException} if the record cannot be read. */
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

    private TimerPage read(TimerSearch.Matches matches) {
        var records = new ArrayList<TimerEntry>();
        var damaged = new ArrayList<DamagedTimer>();
        long headers = 0;
        long bytes = 0;
        Timer last = null;
        try {
            for (Timer timer : matches.timers()) {
                if (last != null && (headers >= MAX_PAGE_HEADERS || bytes >= MAX_PAGE_BYTES)) {
                    return new TimerPage(records, damaged, matches.from().resumingAfter(last));
                }
                headers += add(timer, records, damaged);
                bytes += timer.bytes();
                last = timer;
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
            if (entry != null && TimerSearch.isRecord(timer)) {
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
