package io.tarry.server.ops;

import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.index.Timer;
import io.tarry.scheduler.index.TimerSample;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * A histogram of the due times of pending records. It is scaled up from samples, so its cost does not grow with their number. The records before,
 * in and after its range are sampled apart, so that a million in one part cannot hide a few in another.
 *
 * @param fromMs when the first bucket starts
 * @param countsByTopic the number of records in each bucket, by the number of their topic
 * @param earlier how many records are due before the first bucket
 * @param later how many records are due after the last bucket
 * @param medianDueMs about when half of all the pending records will have fallen due, or empty if the sample has none
 * @param exact whether the samples contained every pending record
 */
public record PendingTimeline(
        long fromMs,
        long bucketMs,
        Map<Integer, List<Long>> countsByTopic,
        long earlier,
        long later,
        OptionalLong medianDueMs,
        boolean exact) {
    /** A thousand years, which also keeps the sum of two times from overflowing. */
    public static final long MAX_SPAN_MS = TimeUnit.DAYS.toMillis(365_000);

    /** As many topics as a chart can tell apart by colour. */
    public static final int MAX_SHOWN_TOPICS = 5;

    private static final int BUCKETS = 60;
    private static final int SAMPLE = 4096;
    private static final long MIN_BUCKET_MS = 1000;

    /**
     * Builds the timeline.
     *
     * @param topic a topic's number, or empty for all topics
     * @param spanMs the time that the buckets cover, or empty to reach the latest due time in a sample
     */
    public static PendingTimeline of(TimerAdmin timers, OptionalInt topic, long fromMs, Optional<Long> spanMs) {
        long[] duesMs = Futures.await(timers.sample(topic, SAMPLE)).stream()
                .mapToLong(Timer::dueMs)
                .sorted()
                .toArray();
        long longestMs = duesMs.length == 0 ? 0 : duesMs[duesMs.length - 1] - fromMs;
        long bucketMs = Math.max(Math.min(spanMs.orElse(longestMs + BUCKETS), MAX_SPAN_MS) / BUCKETS, MIN_BUCKET_MS);
        long untilMs = fromMs + BUCKETS * bucketMs;

        TimerSample earlier = Futures.await(timers.sample(topic, 0, fromMs, SAMPLE));
        TimerSample within = Futures.await(timers.sample(topic, fromMs, untilMs, SAMPLE));
        TimerSample later = Futures.await(timers.sample(topic, untilMs, Long.MAX_VALUE, SAMPLE));
        List<TimerSample> parts = List.of(earlier, within, later);
        ToDoubleFunction<TimerSample> weight =
                weights(parts, Futures.await(timers.stats()).pendingIn(topic));

        var sampled = new HashMap<Integer, long[]>();
        for (Timer timer : within.timers()) {
            sampled.computeIfAbsent(timer.topic(), first -> new long[BUCKETS])[
                    (int) ((timer.dueMs() - fromMs) / bucketMs)]++;
        }
        var countsByTopic = new HashMap<Integer, List<Long>>();
        sampled.forEach((number, counts) -> countsByTopic.put(
                number,
                Arrays.stream(counts)
                        .mapToObj(count -> Math.round(count * weight.applyAsDouble(within)))
                        .toList()));
        return new PendingTimeline(
                fromMs,
                bucketMs,
                countsByTopic,
                Math.round(earlier.timers().size() * weight.applyAsDouble(earlier)),
                Math.round(later.timers().size() * weight.applyAsDouble(later)),
                duesMs.length == 0 ? OptionalLong.empty() : OptionalLong.of(duesMs[(duesMs.length - 1) / 2]),
                parts.stream().allMatch(part -> part.stride() == 1));
    }

    /** Returns how many records one timer of each sample stands for, so that the estimates add up to the number that is really pending. */
    private static ToDoubleFunction<TimerSample> weights(List<TimerSample> parts, long pending) {
        long counted = parts.stream()
                .filter(part -> part.stride() == 1)
                .mapToLong(part -> part.timers().size())
                .sum();
        long estimated = parts.stream()
                .filter(part -> part.stride() > 1)
                .mapToLong(part -> part.timers().size() * part.stride())
                .sum();
        double correction = (double) Math.max(pending - counted, 0) / Math.max(estimated, 1);
        return part -> part.stride() == 1 ? 1 : part.stride() * correction;
    }

    /** Returns the number of records in each bucket, for all topics together. */
    public long[] counts() {
        return IntStream.range(0, BUCKETS)
                .mapToLong(bucket -> countsByTopic.values().stream()
                        .mapToLong(counts -> counts.get(bucket))
                        .sum())
                .toArray();
    }
}
