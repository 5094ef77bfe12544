package io.tarry.scheduler.release;

import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerKeys;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The records of some timers, read in order to release or change them. It also has their keys, so that the writer can check the work against
 * cancels that came later. The records are valid until it is closed, and everything else stays valid.
 */
public final class TimerRecords implements AutoCloseable {
    /** Reads a timer's record. It returns null if cleaning has removed the record, which happens only to a cancelled timer. */
    public interface Source {
        @Nullable
        TimerEntry read(Timer timer, MappingLease lease) throws DamagedFileException;
    }

    private final MappingLease lease = new MappingLease();
    private final List<Timer> timers = new ArrayList<>();
    private final List<Timer> damaged = new ArrayList<>();
    private final List<TimerEntry> records = new ArrayList<>();
    private final long[] sortedKeys;

    /** Reads the records, which may wait for the disk. */
    public TimerRecords(List<Timer> candidates, Source source) {
        LongStream.Builder keys = LongStream.builder();
        for (Timer timer : candidates) {
            try {
                TimerEntry record = source.read(timer, lease);
                if (record != null) {
                    records.add(record);
                    timers.add(timer);
                    addKeys(record, keys);
                }
            } catch (DamagedFileException reportedBySource) {
                damaged.add(timer);
                timers.add(timer);
            }
        }
        sortedKeys = keys.build().toArray();
        Arrays.sort(sortedKeys);
    }

    private static void addKeys(TimerEntry record, LongStream.Builder keys) {
        if (record.hasExtras()) {
            for (long key : TimerKeys.keysOf(record)) {
                keys.add(key);
            }
        } else {
            keys.add(TimerKeys.ofHandle(record.handle()));
        }
    }

    /** Leaves out the timers that one of these entries has cancelled. */
    void leaveOutCancelled(Collection<Cancellation> unresolved) {
        var byKey = new HashMap<Long, List<Cancellation>>();
        for (Cancellation cancellation : unresolved) {
            if (!cancellation.isContinuation() && isNamedBy(cancellation.key())) {
                byKey.computeIfAbsent(cancellation.key(), key -> new ArrayList<>())
                        .add(cancellation);
            }
        }
        if (byKey.isEmpty()) {
            return;
        }
        Set<Long> cancelledArrivals = records.stream()
                .filter(record -> Arrays.stream(TimerKeys.keysOf(record))
                        .anyMatch(key ->
                                byKey.getOrDefault(key, List.of()).stream().anyMatch(each -> each.names(record))))
                .map(TimerEntry::arrival)
                .collect(Collectors.toSet());
        records.removeIf(record -> cancelledArrivals.contains(record.arrival()));
        timers.removeIf(timer -> cancelledArrivals.contains(timer.arrival()));
    }

    /** The timers in order. The damaged ones are among them. */
    public List<Timer> timers() {
        return timers;
    }

    /** The timers whose records could not be read. */
    public List<Timer> damaged() {
        return damaged;
    }

    /** The records that could be read, in order. */
    public List<TimerEntry> records() {
        return records;
    }

    /** Returns whether a cancellation with this key may apply to one of the records. */
    public boolean isNamedBy(long key) {
        return Arrays.binarySearch(sortedKeys, key) >= 0;
    }

    @Override
    public void close() {
        records.clear();
        lease.close();
    }
}
