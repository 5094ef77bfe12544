package io.tarry.server.http.api;

import static io.tarry.server.http.api.PrometheusPoints.gauge;
import static io.tarry.server.http.api.PrometheusPoints.largest;

import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.relay.Relay;
import io.tarry.relay.status.RelayStatus;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerStats;
import io.tarry.server.groups.GroupDescription;
import io.tarry.server.ops.Futures;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.command.LeaderState;
import io.tarry.store.folder.StoreStatus;
import io.tarry.store.folder.WritePriority;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the gauges of an open shard. */
record ShardMetrics(ShardServices services) {
    Stream<MetricSnapshot> read() {
        return Stream.of(store(), delays(), groups(), cluster(), relay()).flatMap(part -> part);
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
                gauge("cluster_is_leader", "1 on the node that leads.", isLeader ? 1 : 0),
                gauge("cluster_has_leader", "1 while this node sees a leader.", hasLeader ? 1 : 0));
    }

    private Stream<MetricSnapshot> store() {
        StoreStatus store = services.broker().storeStatus();
        return Stream.of(
                logOpen(true),
                gauge(
                        "feature_level",
                        "The level that the log has reached.",
                        services.broker().leadership().featureLevel().current()),
                gauge("feature_level_supported", "The highest level of this build.", FeatureLevel.LATEST),
                gauge("disk_free_bytes", "Room left for the log.", store.space().freeBytes()),
                gauge(
                        "disk_full",
                        "1 while producers are refused for want of room.",
                        store.space().admits(WritePriority.PRODUCE) ? 0 : 1),
                gauge(
                        "disk_stalled_seconds",
                        "For how long an append or a flush has hung.",
                        store.diskStalledSeconds()),
                gauge(
                        "key_index_off",
                        "1 if the key index has been given up until the next start.",
                        services.broker().keyIndex().isOff() ? 1 : 0));
    }

    /**
     * Returns the timer statistics. Exact ones wait for queued cancels, which must not fail a scrape, so after a second
     * this falls back to counts that ignore those cancels.
     */
    private TimerStats timerStats() {
        TimerAdmin timers = services.broker().timers();
        Optional<TimerStats> exact = Futures.await(
                timers.stats().thenApply(Optional::of).completeOnTimeout(Optional.empty(), 1, TimeUnit.SECONDS));
        return exact.orElseGet(() -> Futures.await(timers.quickStats()));
    }

    private Stream<MetricSnapshot> delays() {
        TimerStats stats = timerStats();
        var pending = new HashMap<String, Long>();
        var pendingBytes = new HashMap<String, Long>();
        stats.sizeByTopic()
                .forEach((topic, size) -> services.topicName(topic).ifPresent(name -> {
                    pending.put(name, size.timers());
                    pendingBytes.put(name, size.bytes());
                }));
        long nowMs = services.delayClock().wallMs();
        return Stream.of(
                gauge(
                        "delayed_pending",
                        "Pending records.",
                        pending.values().stream().mapToLong(Long::longValue).sum()),
                largest("delayed_topic_pending", "Pending records of a topic.", "topic", pending),
                largest(
                        "delayed_topic_pending_bytes",
                        "The bytes that a topic's pending records take in the log.",
                        "topic",
                        pendingBytes),
                gauge(
                        "delayed_paused_topics",
                        "Topics whose release is paused.",
                        services.topics()
                                .filter(topic -> topic.policy().delayRules().paused())
                                .count()),
                gauge(
                        "delayed_overdue_seconds",
                        "How long the first pending record has been due, in a topic that is neither paused nor paced.",
                        Math.max(nowMs - stats.nextUnthrottledDueMs().orElse(nowMs), 0) / 1e3),
                gauge(
                        "delayed_lateness_p99_seconds",
                        "99th percentile of recent releases.",
                        stats.lateness().p99Ms() / 1e3),
                gauge(
                        "delayed_damaged",
                        "Records that fell due, could not be read and were set aside.",
                        stats.setAside()),
                gauge("delayed_paused", "1 while release is paused.", stats.paused() ? 1 : 0));
    }

    private Stream<MetricSnapshot> cluster() {
        List<ClusterMember> members = services.broker().cluster().members();
        Map<String, Long> lags = members.stream()
                .filter(member -> member.lagBytes() >= 0)
                .collect(Collectors.toMap(member -> Integer.toString(member.id()), ClusterMember::lagBytes));
        LeaderState state = services.broker().leadership();
        var byHealth = new HashMap<String, Long>();
        for (ClusterMember.Health health : ClusterMember.Health.values()) {
            byHealth.put(
                    health.name().toLowerCase(Locale.ROOT),
                    members.stream().filter(member -> member.health() == health).count());
        }
        return Stream.concat(
                leadership(state.isLeading(), members.stream().anyMatch(ClusterMember::leads)),
                Stream.of(
                        gauge("cluster_leader_epoch", "Rises at each election.", state.leaderEpoch()),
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

    /** Returns the group metrics, which only the leader has. */
    private Stream<MetricSnapshot> groups() {
        if (!services.broker().leadership().isLeading()) {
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

    /** Returns the relay's gauges. Only a leader that relays has an inbox and targets. */
    private Stream<MetricSnapshot> relay() {
        Relay relay = services.relay();
        List<RelayStatus.Flow> flows =
                relay == null || !services.broker().leadership().isLeading()
                        ? List.of()
                        : relay.status().flows().toList();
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
}
