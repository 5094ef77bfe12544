package io.tarry.scheduler.release;

import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.pending.PendingTimers;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the records of some due timers and packs them into the batches to append. It also remembers their keys, so that
 * the writer can check the plan against cancels that came later.
 */
public final class ReleasePlan {
    private final List<Timer> timers = new ArrayList<>();
    private final List<Timer> damaged = new ArrayList<>();
    private final Set<Long> idKeys = new HashSet<>();
    private final long[] handleKeys;
    private final ReleaseBatches batches;

    /**
     * Reads a timer's record. It returns null if cleaning has removed the record, which happens only to a cancelled
     * timer.
     */
    public interface Source {
        @Nullable
        TimerEntry read(Timer timer, MappingLease lease) throws DamagedFileException;
    }

    /**
     * Reads the records, which may wait for the disk. It leaves out those that one of the unresolved entries has
     * cancelled.
     *
     * @param candidates timers that have passed {@link PendingTimers#isPending}, in order
     */
    public ReleasePlan(
            List<Timer> candidates,
            Collection<Cancellation> unresolved,
            Source source,
            TargetPartition.Lookup partitions,
            long nowMs) {
        try (var lease = new MappingLease()) {
            var records = new ArrayList<TimerEntry>(candidates.size());
            for (Timer timer : candidates) {
                try {
                    TimerEntry record = source.read(timer, lease);
                    if (record != null) {
                        records.add(record);
                        timers.add(timer);
                    }
                } catch (DamagedFileException reportedBySource) {
                    damaged.add(timer);
                    timers.add(timer);
                }
            }
            for (TimerEntry record : records) {
                ByteBuffer id = record.id();
                if (id != null) {
                    idKeys.add(Cancellation.keyOf(record.topic(), id));
                }
            }
            handleKeys = records.stream()
                    .mapToLong(record -> Cancellation.keyOf(record.handle()))
                    .toArray();
            leaveOutCancelled(records, unresolved);
            batches = new ReleaseBatches(partitions, records, nowMs);
        }
    }

    private void leaveOutCancelled(List<TimerEntry> records, Collection<Cancellation> unresolved) {

        var byKey = new HashMap<Long, List<Cancellation>>();
        for (Cancellation cancellation : unresolved) {
            if (isNamedBy(cancellation.key())) {
                byKey.computeIfAbsent(cancellation.key(), key -> new ArrayList<>())
                        .add(cancellation);
            }
        }
        if (byKey.isEmpty()) {
            return;
        }
        Set<Long> cancelledArrivals = records.stream()
                .filter(record -> keysOf(record)
                        .flatMap(key -> byKey.getOrDefault(key, List.of()).stream())
                        .anyMatch(each -> each.names(record)))
                .map(TimerEntry::arrival)
                .collect(Collectors.toSet());
        records.removeIf(record -> cancelledArrivals.contains(record.arrival()));
        timers.removeIf(timer -> cancelledArrivals.contains(timer.arrival()));
    }

    private static Stream<Long> keysOf(TimerEntry record) {
        return Stream.concat(
                Stream.of(Cancellation.keyOf(record.handle())),
                Stream.ofNullable(record.id()).map(id -> Cancellation.keyOf(record.topic(), id)));
    }

    /** The timers that are still pending, in order. The damaged ones are among them. */
    public List<Timer> timers() {
        return timers;
    }

    /** The timers whose records could not be read. */
    List<Timer> damaged() {
        return damaged;
    }

    public ReleaseBatches batches() {
        return batches;
    }

    /** Returns whether a cancellation with this key may apply to one of the plan's records. */
    public boolean isNamedBy(long key) {
        return key % 2 != 0
                ? !idKeys.isEmpty() && idKeys.contains(key)
                : Arrays.stream(handleKeys).anyMatch(each -> each == key);
    }
}
