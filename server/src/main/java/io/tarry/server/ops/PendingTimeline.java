package io.tarry.server.ops;

import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.index.Timer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A histogram of the due times of pending records. It is scaled up from a sample, so its cost does not grow with their
 * number.
 *
 * @param counts the number of records in each bucket, starting now. The first bucket includes overdue records.
 * @param later how many records are due after the last bucket
 * @param exact whether the sample contained every pending record
 */
public record PendingTimeline(long bucketMs, List<Long> counts, long later, boolean exact) {
    private static final int BUCKETS = 60;
    private static final int SAMPLE = 4096;
    private static final long MIN_BUCKET_MS = 1000;

    /**
     * Builds the timeline from a sample of the pending timers.
     *
     * @param topic a topic's number, or empty for all topics
     * @param spanMs the time that the buckets cover, or empty to reach the latest due time in the sample
     */
    public static PendingTimeline of(TimerAdmin timers, OptionalInt topic, long nowMs, Optional<Long> spanMs) {
        List<Timer> sample = Futures.await(timers.sample(topic, SAMPLE));
        long pending = Futures.await(timers.stats()).pendingByTopic().entrySet().stream()
                .filter(each -> each.getKey() == topic.orElse(each.getKey()))
                .mapToLong(Map.Entry::getValue)
                .sum();
        long[] waitsMs = sample.stream()
                .mapToLong(timer -> Math.max(timer.dueMs() - nowMs, 0))
                .toArray();
        long longestMs = Arrays.stream(waitsMs).max().orElse(0);
        long bucketMs = Math.max(spanMs.map(span -> span / BUCKETS).orElse(longestMs / BUCKETS + 1), MIN_BUCKET_MS);
        var sampled = new long[BUCKETS + 1];
        for (long waitMs : waitsMs) {
            sampled[(int) Math.min(waitMs / bucketMs, BUCKETS)]++;
        }
        double scale = (double) pending / Math.max(sample.size(), 1);
        List<Long> counts = Arrays.stream(sampled)
                .mapToObj(count -> Math.round(count * scale))
                .toList();
        return new PendingTimeline(bucketMs, counts.subList(0, BUCKETS), counts.get(BUCKETS), sample.size() == pending);
    }
}
