package io.tarry.server.http;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.instrumentation.jvm.JvmMetrics;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.protocol.Traffic;
import io.tarry.scheduler.TimerAdmin;
import io.tarry.scheduler.TimerStats;
import io.tarry.server.ops.Futures;
import io.tarry.server.ops.GroupLag;
import io.tarry.store.Priority;
import io.tarry.store.Store;
import io.tarry.store.Timings;
import io.tarry.store.memory.StateBudget;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;

/** Reads the broker's own counters when Prometheus asks, so that nothing here is loaded or run before then. */
final class Metrics {
    /** Only this many topics and groups get a series, the largest first. No partition does. */
    private static final int MAX_SERIES = 100;

    private final Services services;
    private final PrometheusRegistry jvm = new PrometheusRegistry();

    Metrics(Services services) {
        this.services = services;
        JvmMetrics.builder().register(jvm);
    }

    Reply scrape() {
        MetricSnapshots.Builder all = MetricSnapshots.builder();
        Stream.of(traffic(), store(), state(), delays(), groups(), cluster(), jvm.scrape().stream())
                .flatMap(part -> part)
                .forEach(all::metricSnapshot);
        var out = new ByteArrayOutputStream();
        try {
            PrometheusTextFormatWriter.create().write(out, all.build());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new Reply(HttpResponseStatus.OK, PrometheusTextFormatWriter.CONTENT_TYPE, out.toByteArray());
    }

    private Stream<MetricSnapshot> traffic() {
        Traffic traffic = services.traffic();
        HistogramSnapshot.Builder requests =
                HistogramSnapshot.builder().name("tarry_request_seconds").help("Time to answer a request.");
        Stream.of(ApiKeys.values())
                .map(api -> point(traffic.requests(api), Labels.of("api", api.name)))
                .filter(point -> point.getCount() > 0)
                .forEach(requests::dataPoint);
        return Stream.of(
                requests.build(),
                counter("received_bytes", "Bytes from Kafka clients.", traffic.receivedBytes()),
                counter("sent_bytes", "Bytes to Kafka clients.", traffic.sentBytes()),
                counter(
                        "refused_batches",
                        "Batches that failed their check.",
                        services.broker().appends().refusedBatches()),
                counter(
                        "delayed_near_misses",
                        "Records with a header that is almost a delay header.",
                        services.broker().appends().nearMissRecords()));
    }

    private Stream<MetricSnapshot> store() {
        Store store = services.broker().store();
        return Stream.of(
                histogram("append_seconds", "Time to append and dispatch a frame.", store.appendTimings()),
                histogram("flush_seconds", "Time to flush the log.", store.flushTimings()),
                gauge("disk_free_bytes", "Room left for the log.", store.space().freeBytes()),
                gauge(
                        "disk_full",
                        "1 while producers are refused for want of room.",
                        store.space().admits(Priority.PRODUCE) ? 0 : 1),
                gauge(
                        "disk_stalled_seconds",
                        "For how long an append or a flush has hung.",
                        store.diskStalledSeconds()),
                counter(
                        "internal_errors",
                        "Unexpected failures that the broker has survived.",
                        store.internalErrors().count()),
                gauge(
                        "key_index_off",
                        "1 if the key index has been given up until the next start.",
                        services.broker().keyIndex().isOff() ? 1 : 0),
                counter(
                        "key_index_skipped_batches",
                        "Batches that the key index could not read.",
                        services.broker().keyIndex().skippedBatches()),
                counter(
                        "cleaning_rewrites",
                        "Log files that cleaning has rewritten.",
                        store.log().packed().rewrites()));
    }

    private Stream<MetricSnapshot> state() {
        StateBudget budget = services.broker().store().stateBudget();
        Map<String, Long> byKind = Stream.of(StateBudget.Kind.values())
                .collect(Collectors.toMap(kind -> kind.name().toLowerCase(Locale.ROOT), budget::usedBytes));
        return Stream.of(
                largest("state_bytes", "The heap that one kind of state is counted as taking.", "kind", byKind),
                gauge("state_limit_bytes", "The heap that all kinds of state may take together.", budget.limitBytes()));
    }

    /** A backlog of cancels must not fail a scrape, so after a moment this takes counts that leave it out. */
    private TimerStats timerStats() {
        TimerAdmin timers = services.broker().timers();
        Optional<TimerStats> exact = Futures.await(
                timers.stats().thenApply(Optional::of).completeOnTimeout(Optional.empty(), 1, TimeUnit.SECONDS));
        return exact.orElseGet(() -> Futures.await(timers.quickStats()));
    }

    private Stream<MetricSnapshot> delays() {
        TimerStats stats = timerStats();
        var pending = new HashMap<String, Long>();
        stats.pendingByTopic()
                .forEach((topic, count) -> services.topicName(topic).ifPresent(name -> pending.put(name, count)));
        long nowMs = services.delayClock().wallMs();
        return Stream.of(
                gauge(
                        "delayed_pending",
                        "Pending records.",
                        pending.values().stream().mapToLong(Long::longValue).sum()),
                largest("delayed_topic_pending", "Pending records of a topic.", "topic", pending),
                gauge(
                        "delayed_overdue_seconds",
                        "How long the first pending record has been due.",
                        Math.max(nowMs - stats.nextDueMs().orElse(nowMs), 0) / 1e3),
                gauge(
                        "delayed_lateness_p99_seconds",
                        "99th percentile of recent releases.",
                        stats.lateness().p99Ms() / 1e3),
                gauge(
                        "delayed_damaged",
                        "Records that fell due, could not be read and were set aside.",
                        stats.setAside()),
                gauge("delayed_paused", "1 while release is paused.", stats.paused() ? 1 : 0),
                counter("delayed_released", "Records released.", stats.released()),
                counter("delayed_cancelled", "Records cancelled.", stats.cancelled()),
                counter("delayed_replaced", "Records replaced.", stats.replaced()),
                counter("delayed_missed_cancels", "Cancels that found nothing pending.", stats.missedCancels()));
    }

    private Stream<MetricSnapshot> cluster() {
        List<ClusterMember> members = services.broker().cluster().members();
        Map<String, Long> lags = members.stream()
                .filter(member -> member.lagBytes() >= 0)
                .collect(Collectors.toMap(member -> Integer.toString(member.id()), ClusterMember::lagBytes));
        return Stream.of(
                gauge(
                        "cluster_is_leader",
                        "1 on the node that leads.",
                        services.broker().store().isLeading() ? 1 : 0),
                gauge(
                        "cluster_has_leader",
                        "1 while this node sees a leader.",
                        members.stream().filter(ClusterMember::leads).count()),
                gauge(
                        "cluster_leader_epoch",
                        "Rises at each election.",
                        services.broker().store().leaderEpoch()),
                gauge("cluster_members", "The nodes of the cluster.", members.size()),
                gauge(
                        "cluster_members_in_sync",
                        "Those that are running and have caught up.",
                        members.stream().filter(ClusterMember::isInSync).count()),
                largest("cluster_lag_bytes", "How far a running node's committed log is behind.", "node", lags));
    }

    /** Only the leader knows them. */
    private Stream<MetricSnapshot> groups() {
        if (!services.broker().store().isLeading()) {
            return Stream.empty();
        }
        List<GroupLag> groups = services.groupLags();
        Map<String, Long> lags = groups.stream().collect(Collectors.toMap(GroupLag::group, GroupLag::lag));
        Map<String, Long> retries = groups.stream()
                .filter(GroupLag::isShareGroup)
                .collect(Collectors.toMap(GroupLag::group, GroupLag::waitingRetries));
        return Stream.of(
                largest("group_lag", "Offsets that a group has yet to commit.", "group", lags),
                largest("group_waiting_retries", "Records of a share group that are backing off.", "group", retries));
    }

    private static MetricSnapshot counter(String name, String help, long value) {
        return CounterSnapshot.builder()
                .name("tarry_" + name)
                .help(help)
                .dataPoint(
                        CounterDataPointSnapshot.builder().value((double) value).build())
                .build();
    }

    private static MetricSnapshot gauge(String name, String help, Number value) {
        return GaugeSnapshot.builder()
                .name("tarry_" + name)
                .help(help)
                .dataPoint(point(value, Labels.EMPTY))
                .build();
    }

    private static MetricSnapshot largest(String name, String help, String label, Map<String, Long> values) {
        GaugeSnapshot.Builder gauge =
                GaugeSnapshot.builder().name("tarry_" + name).help(help);
        values.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .limit(MAX_SERIES)
                .forEach(each -> gauge.dataPoint(point(each.getValue(), Labels.of(label, each.getKey()))));
        return gauge.build();
    }

    private static MetricSnapshot histogram(String name, String help, Timings timings) {
        return HistogramSnapshot.builder()
                .name("tarry_" + name)
                .help(help)
                .dataPoint(point(timings, Labels.EMPTY))
                .build();
    }

    private static GaugeDataPointSnapshot point(Number value, Labels labels) {
        return GaugeDataPointSnapshot.builder()
                .labels(labels)
                .value(value.doubleValue())
                .build();
    }

    private static HistogramDataPointSnapshot point(Timings timings, Labels labels) {
        ClassicHistogramBuckets.Builder buckets = ClassicHistogramBuckets.builder();
        for (int bucket = 0; bucket < Timings.BUCKETS; bucket++) {
            buckets.bucket(
                    bucket == Timings.BUCKETS - 1 ? Double.POSITIVE_INFINITY : Timings.boundNs(bucket) / 1e9,
                    timings.count(bucket));
        }
        return HistogramDataPointSnapshot.builder()
                .labels(labels)
                .classicHistogramBuckets(buckets.build())
                .sum(timings.totalNs() / 1e9)
                .build();
    }
}
