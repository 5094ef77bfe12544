package io.tarry.scheduler;

import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.Lease;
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

/** What to append for some timers that are taken for release. */
final class ReleasePlan {
    private final List<Timer> timers = new ArrayList<>();
    private final List<Timer> damaged = new ArrayList<>();
    private final Set<Long> idKeys = new HashSet<>();
    private final long[] handleKeys;
    private final ReleaseBatches batches;

    /** Reads a timer's record. It returns null if cleaning has dropped that, which happens only to a withdrawn one. */
    interface Source {
        @Nullable
        TimerEntry read(Timer timer, Lease lease) throws DamagedFileException;
    }

    /**
     * Reads the records, which may wait for the disk, and leaves out those that an unresolved entry has withdrawn.
     *
     * @param candidates timers that have passed {@link PendingTimers#isPending}, in order
     */
    ReleasePlan(
            List<Timer> candidates,
            Collection<Withdrawal> unresolved,
            Source source,
            Destination.Directory directory,
            long nowMs) {
        try (var lease = new Lease()) {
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
                    idKeys.add(Withdrawal.keyOf(record.topic(), id));
                }
            }
            handleKeys = records.stream()
                    .mapToLong(record -> Withdrawal.keyOf(record.handle()))
                    .toArray();
            leaveOutWithdrawn(records, unresolved);
            batches = new ReleaseBatches(directory, records, nowMs);
        }
    }

    private void leaveOutWithdrawn(List<TimerEntry> records, Collection<Withdrawal> unresolved) {

        var byKey = new HashMap<Long, List<Withdrawal>>();
        for (Withdrawal withdrawal : unresolved) {
            if (isNamedBy(withdrawal.key())) {
                byKey.computeIfAbsent(withdrawal.key(), key -> new ArrayList<>())
                        .add(withdrawal);
            }
        }
        if (byKey.isEmpty()) {
            return;
        }
        Set<Long> withdrawnArrivals = records.stream()
                .filter(record -> keysOf(record)
                        .flatMap(key -> byKey.getOrDefault(key, List.of()).stream())
                        .anyMatch(each -> each.names(record)))
                .map(TimerEntry::arrival)
                .collect(Collectors.toSet());
        records.removeIf(record -> withdrawnArrivals.contains(record.arrival()));
        timers.removeIf(timer -> withdrawnArrivals.contains(timer.arrival()));
    }

    private static Stream<Long> keysOf(TimerEntry record) {
        return Stream.concat(
                Stream.of(Withdrawal.keyOf(record.handle())),
                Stream.ofNullable(record.id()).map(id -> Withdrawal.keyOf(record.topic(), id)));
    }

    /** The timers that are still pending, in order. The damaged ones are among them. */
    List<Timer> timers() {
        return timers;
    }

    /** The timers whose records could not be read. */
    List<Timer> damaged() {
        return damaged;
    }

    ReleaseBatches batches() {
        return batches;
    }

    /** Whether a withdrawal with this key may be meant for one of the records. */
    boolean isNamedBy(long key) {
        return key % 2 != 0
                ? !idKeys.isEmpty() && idKeys.contains(key)
                : Arrays.stream(handleKeys).anyMatch(each -> each == key);
    }
}
