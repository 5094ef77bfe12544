package io.tarry.server.http.api;

import static io.tarry.server.http.api.PrometheusPoints.gauge;
import static io.tarry.server.http.api.PrometheusPoints.largest;

import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.tarry.broker.Broker;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.server.groups.GroupDescription;
import io.tarry.store.command.FeatureLevel;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the gauges of the cluster as a whole, through any one shard that this node has open. */
record ClusterMetrics(ShardServices services) {
    Stream<MetricSnapshot> read() {
        return Stream.of(metadata(), nodes(), shards(), groups()).flatMap(part -> part);
    }

    /** The metrics that a node reports while it has no open shard. */
    static Stream<MetricSnapshot> whileClosed() {
        return Stream.concat(leadership(/* isLeader= */ false, /* hasLeader= */ false), Stream.of(logOpen(false)));
    }

    private static MetricSnapshot logOpen(boolean isOpen) {
        return gauge("log_open", "0 while the node closes, copies or recovers its log.", isOpen ? 1 : 0);
    }

    private static Stream<MetricSnapshot> leadership(boolean isLeader, boolean hasLeader) {
        return Stream.of(
                gauge("cluster_is_leader", "1 on the node that leads shard 0.", isLeader ? 1 : 0),
                gauge("cluster_has_leader", "1 while this node sees a leader of shard 0.", hasLeader ? 1 : 0));
    }

    private Stream<MetricSnapshot> metadata() {
        int level = services.broker().leadership().featureLevel().current();
        return Stream.of(
                logOpen(true),
                gauge("feature_level", "The level that the log has reached.", level),
                gauge(
                        "feature_level_supported",
                        "The level that this build would raise the log to.",
                        Math.max(level, FeatureLevel.WITH_ONE_SHARD)),
                gauge(
                        "delayed_paused_topics",
                        "Topics whose release is paused.",
                        services.topics()
                                .filter(topic -> topic.policy().delayRules().paused())
                                .count()));
    }

    private Stream<MetricSnapshot> nodes() {
        Broker broker = services.broker();
        List<ClusterMember> members = broker.nodes();
        Map<String, Long> lags = members.stream()
                .filter(member -> member.lagBytes() >= 0)
                .collect(Collectors.toMap(member -> Integer.toString(member.id()), ClusterMember::lagBytes));
        var byHealth = new HashMap<String, Long>();
        for (ClusterMember.Health health : ClusterMember.Health.values()) {
            byHealth.put(
                    health.name().toLowerCase(Locale.ROOT),
                    members.stream().filter(member -> member.health() == health).count());
        }
        int epoch = services.shard() == 0
                ? broker.leadership().leaderEpoch()
                : members.stream().mapToInt(ClusterMember::leaderEpoch).max().orElse(0);
        return Stream.concat(
                leadership(broker.sharding().isController(), members.stream().anyMatch(ClusterMember::leads)),
                Stream.of(
                        gauge("cluster_leader_epoch", "Rises at each election of shard 0.", epoch),
                        gauge("cluster_members", "The nodes of the cluster.", members.size()),
                        gauge(
                                "cluster_members_in_sync",
                                "Those that are running and have caught up.",
                                members.stream().filter(ClusterMember::isInSync).count()),
                        largest("cluster_members_by_health", "The nodes in each state of health.", "health", byHealth),
                        largest(
                                "cluster_lag_bytes",
                                "How far a running node's committed log is behind.",
                                "node",
                                lags)));
    }

    private Stream<MetricSnapshot> shards() {
        List<ShardStatus> shards = ShardStatus.allOf(services.broker());
        return Stream.of(
                gauge("cluster_shards", "The shards of the cluster.", shards.size()),
                gauge(
                        "cluster_shards_without_leader",
                        "Those for which this node sees no leader.",
                        shards.stream()
                                .filter(shard -> shard.leader().isEmpty())
                                .count()),
                gauge(
                        "cluster_shards_moving",
                        "Those that are being made, or whose replicas or leader are being moved.",
                        shards.stream().filter(ShardStatus::isMoving).count()));
    }

    /** Returns the group metrics, which only the leader of shard 0 has. */
    private Stream<MetricSnapshot> groups() {
        if (!services.broker().sharding().isController()) {
            return Stream.empty();
        }
        List<GroupDescription.Totals> groups =
                services.groupReader(topic -> true).totals(group -> true);
        Map<String, Long> lags =
                groups.stream().collect(Collectors.toMap(GroupDescription.Totals::name, GroupDescription.Totals::lag));
        Map<String, Long> retries = groups.stream()
                .filter(GroupDescription.Totals::isShareGroup)
                .collect(Collectors.toMap(GroupDescription.Totals::name, GroupDescription.Totals::waitingRetries));
        return Stream.of(
                largest("group_lag", "Offsets that a group has yet to commit.", "group", lags),
                largest("group_waiting_retries", "Records of a share group that are backing off.", "group", retries));
    }
}
