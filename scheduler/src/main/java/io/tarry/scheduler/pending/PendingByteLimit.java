package io.tarry.scheduler.pending;

import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.header.TopicDelayRules;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * Checks batches against their topic's {@code delay.max.pending.bytes}. The release thread counts timers some time after they are appended, so
 * this class adds the batches that it has not counted yet. Thread-safe.
 */
public final class PendingByteLimit {
    private record Appended(long arrival, int topic, long bytes) {}

    private final TopicDelayRules.Lookup topics;
    private final PendingTimers pending;

    // These two fields hold only the batches of topics that have a limit. Guarded by this.
    private final Deque<Appended> uncounted = new ArrayDeque<>();
    private final Map<Integer, Long> uncountedBytes = new HashMap<>();

    public PendingByteLimit(TopicDelayRules.Lookup topics, PendingTimers pending) {
        this.topics = topics;
        this.pending = pending;
    }

    /** Returns whether a batch would take its topic over the limit. Recent cancels and releases may not have been subtracted yet. */
    public boolean isExceededBy(int topic, TimerBatch batch) {
        long limit = limitOf(topic);
        return limit != TopicDelayRules.NO_LIMIT && batch.hasTimers() && bytesIn(topic) + batch.timerBytes() > limit;
    }

    /** Notes a batch that the writer has appended. */
    public void appended(int topic, TimerBatch batch, long lastArrival) {
        if (batch.hasTimers() && limitOf(topic) != TopicDelayRules.NO_LIMIT) {
            add(new Appended(lastArrival, topic, batch.timerBytes()));
        }
    }

    private long limitOf(int topic) {
        TopicDelayRules rules = topics.rulesOf(topic);
        return rules == null ? TopicDelayRules.NO_LIMIT : rules.maxPendingBytes();
    }

    private synchronized void add(Appended batch) {
        uncounted.add(batch);
        uncountedBytes.merge(batch.topic(), batch.bytes(), Long::sum);
    }

    private synchronized long bytesIn(int topic) {
        while (!uncounted.isEmpty() && uncounted.getFirst().arrival() <= pending.countedThrough()) {
            Appended counted = uncounted.removeFirst();
            uncountedBytes.computeIfPresent(
                    counted.topic(), (same, bytes) -> bytes == counted.bytes() ? null : bytes - counted.bytes());
        }
        return pending.pendingIn(topic).bytes() + uncountedBytes.getOrDefault(topic, 0L);
    }
}
