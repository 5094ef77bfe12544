package io.tarry.server.http.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.scheduler.admin.TimerStats;
import io.tarry.scheduler.pending.TimerCounters;
import io.tarry.scheduler.release.ReleaseLateness;
import io.tarry.server.show.Json;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Keeps the last half hour of a node's throughput and lateness, so that the console has a chart as soon as it is opened. Thread-safe. */
public final class RecentFigures {
    public static final long INTERVAL_MS = 5000;

    private static final int MAX_SAMPLES = 360;

    private record OfShard(int number, long offsets, long timers, CompletableFuture<TimerStats> stats) {
        static OfShard of(ShardServices shard) {
            return new OfShard(
                    shard.shard(),
                    shard.offsetsSum(),
                    shard.storedTimers(),
                    shard.broker().timers().quickStats());
        }
    }

    /** The node's counters at one moment, summed over these shards. */
    private record Reading(
            List<Integer> shards,
            long monotonicNs,
            long offsets,
            long timers,
            long released,
            long receivedBytes,
            long sentBytes) {}

    /** One point of the chart. It becomes JSON only when it is asked for, because it is made on the release thread, which must not wait for Jackson to load. */
    private record Sample(
            long timeMs,
            double recordsPerSecond,
            double scheduledPerSecond,
            double releasedPerSecond,
            double receivedBytesPerSecond,
            double sentBytesPerSecond,
            ReleaseLateness.Summary lateness) {
        ObjectNode toJson() {
            return Json.object()
                    .put("time", timeMs)
                    .put("recordsPerSecond", recordsPerSecond)
                    .put("scheduledPerSecond", scheduledPerSecond)
                    .put("releasedPerSecond", releasedPerSecond)
                    .put("receivedBytesPerSecond", receivedBytesPerSecond)
                    .put("sentBytesPerSecond", sentBytesPerSecond)
                    .put("latenessMedianMs", lateness.records() == 0 ? null : lateness.medianMs())
                    .put("latenessP99Ms", lateness.records() == 0 ? null : lateness.p99Ms());
        }
    }

    private final NodeServices node;

    // Guarded by this.
    private final ArrayDeque<Sample> samples = new ArrayDeque<>();
    private @Nullable Reading last;

    public RecentFigures(NodeServices node) {
        this.node = node;
    }

    /** Adds a sample, without waiting for any other thread. If no shard is open or one does not answer, the samples have a gap. */
    public void sample() {
        List<OfShard> shards =
                node.shards().mapOpen(shard -> OfShard.of(shard.routes().services()));
        if (shards.isEmpty()) {
            forgetLastReading();
            return;
        }
        var reading = new Reading(
                shards.stream().map(OfShard::number).toList(),
                node.resources().env().clock().monotonicNs(),
                shards.stream().mapToLong(OfShard::offsets).sum(),
                shards.stream().mapToLong(OfShard::timers).sum(),
                node.resources().timerTotal(TimerCounters::releasedRecords),
                node.traffic().receivedBytes(),
                node.traffic().sentBytes());
        long timeMs = node.resources().delayClock().wallMs();
        var unused = CompletableFuture.allOf(shards.stream().map(OfShard::stats).toArray(CompletableFuture<?>[]::new))
                .thenRun(() -> add(
                        timeMs,
                        reading,
                        shards.stream()
                                .map(shard -> shard.stats().join().lateness())
                                .max(Comparator.comparingDouble(ReleaseLateness.Summary::p99Ms))
                                .orElseThrow()));
    }

    private synchronized void forgetLastReading() {
        last = null;
    }

    private synchronized void add(long timeMs, Reading now, ReleaseLateness.Summary lateness) {
        Reading before = last;
        last = now;
        if (before == null || !before.shards().equals(now.shards()) || now.monotonicNs() <= before.monotonicNs()) {
            return;
        }
        double seconds = (now.monotonicNs() - before.monotonicNs()) / 1e9;
        // The sum of the offsets falls when a topic is deleted.
        samples.add(new Sample(
                timeMs,
                Math.max(now.offsets() - before.offsets(), 0) / seconds,
                (now.timers() - before.timers()) / seconds,
                (now.released() - before.released()) / seconds,
                (now.receivedBytes() - before.receivedBytes()) / seconds,
                (now.sentBytes() - before.sentBytes()) / seconds,
                lateness));
        if (samples.size() > MAX_SAMPLES) {
            samples.remove();
        }
    }

    List<ObjectNode> samples() {
        return copyOfSamples().stream().map(Sample::toJson).toList();
    }

    private synchronized List<Sample> copyOfSamples() {
        return List.copyOf(samples);
    }
}
