package io.tarry.server.http.api;

import static io.tarry.server.http.api.PrometheusPoints.counter;
import static io.tarry.server.http.api.PrometheusPoints.gauge;
import static io.tarry.server.http.api.PrometheusPoints.histogram;
import static io.tarry.server.http.api.PrometheusPoints.largest;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.instrumentation.jvm.JvmMetrics;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.produce.ProduceCounters;
import io.tarry.protocol.connection.TrafficCounters;
import io.tarry.relay.status.RelayCounters;
import io.tarry.scheduler.pending.TimerCounters;
import io.tarry.server.http.route.HttpReply;
import io.tarry.store.memory.StateBudget;
import io.tarry.store.monitor.DurationHistogram;
import io.tarry.store.monitor.StoreMetrics;
import io.tarry.store.repair.ScrubProgress;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Produces the response to a Prometheus scrape. The counters belong to the process, so they are not reset when the
 * shard is reopened. Thread-safe.
 */
final class NodeMetrics {
    private final NodeServices node;
    private final PrometheusRegistry jvm = new PrometheusRegistry();

    NodeMetrics(NodeServices node) {
        this.node = node;
        JvmMetrics.builder().register(jvm);
    }

    HttpReply scrape() {
        MetricSnapshots.Builder all = MetricSnapshots.builder();
        // Read the shard first. That waits until its cancels are resolved, so the counters then include them.
        Stream.of(shards(), traffic(), store(), state(), delays(), relay(), jvm.scrape().stream())
                .flatMap(part -> part)
                .forEach(all::metricSnapshot);
        var out = new ByteArrayOutputStream();
        try {
            PrometheusTextFormatWriter.create().write(out, all.build());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new HttpReply(HttpResponseStatus.OK, PrometheusTextFormatWriter.CONTENT_TYPE, out.toByteArray());
    }

    private Stream<MetricSnapshot> shards() {
        List<ShardFigures> figures =
                node.shards().mapOpen(shard -> ShardFigures.of(shard.routes().services()));
        try (var visit = node.shards().enterNewest()) {
            return visit == null || figures.isEmpty()
                    ? ClusterMetrics.whileClosed()
                    : Stream.concat(
                            new ShardMetrics(figures).read(),
                            new ClusterMetrics(visit.shard().routes().services()).read());
        }
    }

    private Stream<MetricSnapshot> traffic() {
        TrafficCounters traffic = node.traffic();
        ProduceCounters produced = node.resources().produceCounters();
        Map<Labels, DurationHistogram> byApi = traffic.requestNs().entrySet().stream()
                .collect(Collectors.toMap(each -> Labels.of("api", each.getKey().name), Map.Entry::getValue));
        return Stream.of(
                histogram("request_seconds", "Time to answer a request.", byApi),
                counter("received_bytes", "Bytes from Kafka clients.", traffic.receivedBytes()),
                counter("sent_bytes", "Bytes to Kafka clients.", traffic.sentBytes()),
                counter("refused_batches", "Batches that failed their check.", produced.refusedBatches()),
                counter(
                        "delayed_near_misses",
                        "Records with a header that is almost a delay header.",
                        produced.nearMissRecords()));
    }

    private Stream<MetricSnapshot> store() {
        StoreMetrics store = node.resources().storeMetrics();
        NodeResources all = node.resources();
        return Stream.of(
                counter(
                        "scrub_bytes",
                        "Bytes of the log that the background scrub has verified.",
                        all.scrubTotal(ScrubProgress::scrubbedBytes)),
                counter(
                        "scrub_repaired_frames",
                        "Damaged frames that were repaired from another node.",
                        all.scrubTotal(ScrubProgress::repairedFrames)),
                gauge(
                        "scrub_damaged_segments",
                        "Files of the log with damage that has not been repaired yet.",
                        all.scrubTotal(ScrubProgress::damagedSegments)),
                histogram(
                        "append_seconds",
                        "Time to append and dispatch a frame.",
                        Map.of(Labels.EMPTY, store.appendNs())),
                histogram("flush_seconds", "Time to flush the log.", Map.of(Labels.EMPTY, store.flushNs())),
                counter(
                        "internal_errors",
                        "Unexpected failures that the broker has survived.",
                        store.internalErrors().count()),
                counter(
                        "key_index_skipped_batches",
                        "Batches that the key index could not read.",
                        store.unindexedBatches().sum()),
                counter(
                        "cleaning_rewrites",
                        "Log files that cleaning has rewritten.",
                        store.rewrites().sum()));
    }

    private Stream<MetricSnapshot> state() {
        StateBudget budget = node.resources().stateBudget();
        Map<String, Long> byKind = Stream.of(StateBudget.Kind.values())
                .collect(Collectors.toMap(kind -> kind.name().toLowerCase(Locale.ROOT), budget::usedBytes));
        return Stream.of(
                largest("state_bytes", "The heap that one kind of state is counted as taking.", "kind", byKind),
                gauge("state_limit_bytes", "The heap that all kinds of state may take together.", budget.limitBytes()));
    }

    private Stream<MetricSnapshot> delays() {
        NodeResources all = node.resources();
        return Stream.of(
                counter("delayed_released", "Records released.", all.timerTotal(TimerCounters::releasedRecords)),
                counter("delayed_cancelled", "Records cancelled.", all.timerTotal(TimerCounters::cancelledRecords)),
                counter("delayed_replaced", "Records replaced.", all.timerTotal(TimerCounters::replacedRecords)),
                counter(
                        "delayed_expired",
                        "Records and occurrences dropped as too late.",
                        all.timerTotal(TimerCounters::expiredRecords)),
                counter(
                        "delayed_ignored",
                        "Records not stored because their condition did not hold.",
                        all.timerTotal(TimerCounters::ignoredRecords)),
                counter(
                        "delayed_missed_cancels",
                        "Cancels that found nothing pending.",
                        all.timerTotal(TimerCounters::missedCancels)));
    }

    private Stream<MetricSnapshot> relay() {
        RelayCounters relay = node.relay();
        return Stream.of(
                counter("relay_taken", "Records that the relay has taken from its inbox.", relay.takenRecords()),
                counter(
                        "relay_forwarded",
                        "Records that the relay has delivered to their target.",
                        relay.forwardedRecords()),
                counter(
                        "relay_dead_letters",
                        "Records that the relay has sent to the dead-letter topic.",
                        relay.deadLetters()),
                counter("relay_errors", "Attempts of the relay that failed, and were repeated.", relay.errors()),
                counter("relay_gaps", "Times that records were deleted before the relay had read them.", relay.gaps()),
                counter(
                        "relay_mismatches",
                        "Times that Kafka remembered more of the relay than the log did.",
                        relay.mismatches()));
    }
}
