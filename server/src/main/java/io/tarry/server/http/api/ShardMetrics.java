package io.tarry.server.http.api;

import static io.tarry.server.http.api.PrometheusPoints.gauge;
import static io.tarry.server.http.api.PrometheusPoints.largest;

import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.tarry.relay.status.RelayStatus;
import io.tarry.scheduler.pending.PendingSize;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes the gauges of the shards that a node has open, of which there is at least one. A gauge that is not labelled by shard is their sum, or the worst of them. */
record ShardMetrics(List<ShardFigures> shards) {
    Stream<MetricSnapshot> read() {
        return Stream.of(store(), delays(), eachShard(), relay()).flatMap(part -> part);
    }

    private Stream<MetricSnapshot> store() {
        return Stream.of(
                gauge(
                        "disk_free_bytes",
                        "Room left for the log.",
                        shards.stream()
                                .mapToLong(ShardFigures::diskFreeBytes)
                                .min()
                                .orElseThrow()),
                gauge("disk_full", "1 while producers are refused for want of room.", any(ShardFigures::isDiskFull)),
                gauge(
                        "disk_stalled_seconds",
                        "For how long an append or a flush has hung.",
                        worst(ShardFigures::diskStalledSeconds)),
                gauge(
                        "key_index_off",
                        "1 if the key index has been given up until the next start.",
                        any(ShardFigures::isKeyIndexOff)));
    }

    private Stream<MetricSnapshot> delays() {
        return Stream.of(
                gauge("delayed_pending", "Pending records.", sum(ShardFigures::pending)),
                largest("delayed_topic_pending", "Pending records of a topic.", "topic", byTopic(PendingSize::timers)),
                largest(
                        "delayed_topic_pending_bytes",
                        "The bytes that a topic's pending records take in the log.",
                        "topic",
                        byTopic(PendingSize::bytes)),
                gauge(
                        "delayed_overdue_seconds",
                        "How long the first pending record has been due, in a topic that is neither paused nor paced.",
                        worst(ShardFigures::overdueMs) / 1e3),
                gauge(
                        "delayed_lateness_p99_seconds",
                        "99th percentile of recent releases.",
                        worst(shard -> shard.timers().lateness().p99Ms()) / 1e3),
                gauge(
                        "delayed_damaged",
                        "Records that fell due, could not be read and were set aside.",
                        sum(shard -> shard.timers().setAside())),
                gauge(
                        "delayed_paused",
                        "1 while release is paused.",
                        any(shard -> shard.timers().paused())));
    }

    private Stream<MetricSnapshot> eachShard() {
        return Stream.of(
                largest(
                        "shard_is_leader",
                        "For each shard on this node, 1 if the node leads it.",
                        "shard",
                        byShard(shard -> shard.isLeading() ? 1 : 0)),
                largest(
                        "shard_log_bytes",
                        "The disk that a shard's log takes on this node.",
                        "shard",
                        byShard(ShardFigures::logBytes)),
                largest(
                        "shard_delayed_pending",
                        "Pending records of a shard on this node.",
                        "shard",
                        byShard(ShardFigures::pending)),
                largest(
                        "shard_delayed_overdue_seconds",
                        "How long the first pending record of a shard on this node has been due.",
                        "shard",
                        byShard(shard -> shard.overdueMs() / 1000)));
    }

    private Stream<MetricSnapshot> relay() {
        List<RelayStatus.Flow> flows =
                shards.stream().flatMap(shard -> shard.flows().stream()).toList();
        return Stream.of(
                gauge(
                        "relay_failing",
                        "How many of the inbox and the targets failed at the last attempt.",
                        flows.stream().filter(RelayStatus.Flow::isFailing).count()),
                largest(
                        "relay_lag",
                        "Offsets that the relay has yet to read from its inbox, or forward to a target.",
                        "topic",
                        flows.stream()
                                .collect(Collectors.toMap(
                                        RelayStatus.Flow::topic, RelayStatus.Flow::lagOffsets, Math::max))),
                largest(
                        "relay_lag_seconds",
                        "How long ago the relay had last caught up with its inbox or a target.",
                        "topic",
                        flows.stream()
                                .collect(Collectors.toMap(
                                        RelayStatus.Flow::topic, flow -> flow.lagMs() / 1000, Math::max))));
    }

    private long sum(ToLongFunction<ShardFigures> figure) {
        return shards.stream().mapToLong(figure).sum();
    }

    private double worst(ToDoubleFunction<ShardFigures> figure) {
        return shards.stream().mapToDouble(figure).max().orElseThrow();
    }

    private int any(Predicate<ShardFigures> condition) {
        return shards.stream().anyMatch(condition) ? 1 : 0;
    }

    private Map<String, Long> byShard(ToLongFunction<ShardFigures> figure) {
        return shards.stream().collect(Collectors.toMap(shard -> Integer.toString(shard.shard()), figure::applyAsLong));
    }

    private Map<String, Long> byTopic(ToLongFunction<PendingSize> figure) {
        return shards.stream()
                .flatMap(shard -> shard.pendingByTopic().entrySet().stream())
                .collect(Collectors.toMap(Map.Entry::getKey, each -> figure.applyAsLong(each.getValue()), Long::sum));
    }
}
