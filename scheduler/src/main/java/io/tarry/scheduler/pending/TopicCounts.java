package io.tarry.scheduler.pending;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;

/** A count for each topic, by its number. One thread at a time changes it, and any thread may read it. */
final class TopicCounts {
    private final Map<Integer, AtomicLong> byTopic = new ConcurrentHashMap<>();

    void add(int topic, long more) {
        AtomicLong count = byTopic.computeIfAbsent(topic, first -> new AtomicLong());
        count.lazySet(count.get() + more);
    }

    long of(int topic) {
        AtomicLong count = byTopic.get(topic);
        return count == null ? 0 : count.get();
    }

    /** Forgets the topics that have been deleted, and returns a copy of the rest. */
    Map<Integer, Long> copy(IntPredicate exists) {
        byTopic.keySet().removeIf(topic -> !exists.test(topic));
        var copy = new HashMap<Integer, Long>();
        byTopic.forEach((topic, count) -> copy.put(topic, count.get()));
        return copy;
    }

    void clear() {
        byTopic.clear();
    }
}
