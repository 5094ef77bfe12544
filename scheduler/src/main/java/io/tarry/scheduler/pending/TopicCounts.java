package io.tarry.scheduler.pending;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;

/** A number of timers and their bytes for each topic, by its number. One thread at a time changes it, and any thread may read it. */
final class TopicCounts {
    private record Counts(AtomicLong timers, AtomicLong bytes) {
        PendingSize get() {
            return new PendingSize(timers.get(), bytes.get());
        }
    }

    private final Map<Integer, Counts> byTopic = new ConcurrentHashMap<>();

    void add(int topic, long timers, long bytes) {
        Counts counts = byTopic.computeIfAbsent(topic, first -> new Counts(new AtomicLong(), new AtomicLong()));
        counts.timers().lazySet(counts.timers().get() + timers);
        counts.bytes().lazySet(counts.bytes().get() + bytes);
    }

    PendingSize of(int topic) {
        Counts counts = byTopic.get(topic);
        return counts == null ? PendingSize.NONE : counts.get();
    }

    /** Forgets the topics that have been deleted, and returns a copy of the rest. */
    Map<Integer, PendingSize> copy(IntPredicate exists) {
        byTopic.keySet().removeIf(topic -> !exists.test(topic));
        var copy = new HashMap<Integer, PendingSize>();
        byTopic.forEach((topic, counts) -> copy.put(topic, counts.get()));
        return copy;
    }

    void clear() {
        byTopic.clear();
    }
}
