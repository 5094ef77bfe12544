package io.tarry.scheduler.accept;

import io.tarry.scheduler.entry.ProgressByTopic;
import io.tarry.scheduler.entry.TimerKeys;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/**
 * Tells the writer whether some ids are pending, so that it can decide {@code x-delay-if} without reading the disk. The ids are looked up on the
 * resolver's thread first, as of some arrival. The writer then adds the entries that have been appended since.
 *
 * <p>The log therefore holds only the timers that were stored, and no conditions. A rebuild could not evaluate a condition again, because
 * cleaning may have removed the timer that decided it. Once it has been created, the writer thread owns this object.
 */
public final class IdStates {
    /** The last timer of each id, by the id's key. */
    private final Map<Long, TimerKeys> lastTimers;

    /** The arrival of the last entry since the lookup that cancelled each key. */
    private final Map<Long, Long> lastCancels = new HashMap<>();

    private long knownThrough;

    /** {@code pending} has the timer of each looked-up id that was pending as of the arrival, by the id's key. */
    public IdStates(long arrival, Map<Long, TimerKeys> pending) {
        this.knownThrough = arrival;
        this.lastTimers = new HashMap<>(pending);
    }

    /** Adds what has been appended since the last call. Returns false if the writer no longer remembers all of that. */
    boolean catchUp(RecentCancels recent) {
        Collection<RecentCancels.Appended> later = recent.after(knownThrough);
        if (later != null) {
            later.forEach(this::add);
        }
        return later != null;
    }

    void add(RecentCancels.Appended entry) {
        knownThrough = entry.arrival();
        lastCancels.put(entry.key(), entry.arrival());
        if (entry.timer() != null) {
            lastTimers.put(entry.key(), entry.timer());
        }
    }

    boolean isPending(long idKey, ProgressByTopic appended) {
        TimerKeys last = lastTimers.get(idKey);
        return last != null
                && !appended.isDone(last.timer())
                && Arrays.stream(last.keys())
                        .noneMatch(key ->
                                lastCancels.getOrDefault(key, 0L) > last.timer().arrival());
    }
}
