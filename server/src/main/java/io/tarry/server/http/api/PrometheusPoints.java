package io.tarry.server.http.api;

import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.tarry.store.monitor.DurationHistogram;
import java.util.Map;
import org.HdrHistogram.Histogram;

/** Creates Prometheus metric snapshots from plain numbers. Every name gets the prefix {@code tarry_}. */
final class PrometheusPoints {
    /**
     * The most series in one metric. Only the topics or groups with the largest values get one, and no metric is per
     * partition.
     */
    private static final int MAX_SERIES = 100;

    /**
     * The upper bound of a histogram's first bucket. Each later bound is four times the previous one, up to about 16
     * seconds.
     */
    private static final long FIRST_BOUND_NS = 62_500;

    private static final int BOUNDED_BUCKETS = 10;

    private PrometheusPoints() {}

    static MetricSnapshot counter(String name, String help, long value) {
        return CounterSnapshot.builder()
                .name("tarry_" + name)
                .help(help)
                .dataPoint(
                        CounterDataPointSnapshot.builder().value((double) value).build())
                .build();
    }

    static MetricSnapshot gauge(String name, String help, Number value) {
        return GaugeSnapshot.builder()
                .name("tarry_" + name)
                .help(help)
                .dataPoint(point(value, Labels.EMPTY))
                .build();
    }

    /** Returns a gauge with one labelled series for each of the {@link #MAX_SERIES} largest values. */
    static MetricSnapshot largest(String name, String help, String label, Map<String, Long> values) {
        GaugeSnapshot.Builder gauge =
                GaugeSnapshot.builder().name("tarry_" + name).help(help);
        values.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .limit(MAX_SERIES)
                .forEach(each -> gauge.dataPoint(point(each.getValue(), Labels.of(label, each.getKey()))));
        return gauge.build();
    }

    /** A histogram in seconds, from durations in nanoseconds. */
    static MetricSnapshot histogram(String name, String help, Map<Labels, DurationHistogram> series) {
        HistogramSnapshot.Builder histogram =
                HistogramSnapshot.builder().name("tarry_" + name).help(help);
        series.forEach((labels, durationsNs) -> histogram.dataPoint(point(durationsNs, labels)));
        return histogram.build();
    }

    private static GaugeDataPointSnapshot point(Number value, Labels labels) {
        return GaugeDataPointSnapshot.builder()
                .labels(labels)
                .value(value.doubleValue())
                .build();
    }

    private static HistogramDataPointSnapshot point(DurationHistogram durationsNs, Labels labels) {
        Histogram counts = durationsNs.snapshot();
        ClassicHistogramBuckets.Builder buckets = ClassicHistogramBuckets.builder();
        long counted = 0;
        for (int bucket = 0; bucket < BOUNDED_BUCKETS; bucket++) {
            long boundNs = FIRST_BOUND_NS << (2 * bucket);
            long upToBound = counts.getCountBetweenValues(0, boundNs);
            buckets.bucket(boundNs / 1e9, upToBound - counted);
            counted = upToBound;
        }
        buckets.bucket(Double.POSITIVE_INFINITY, counts.getTotalCount() - counted);
        return HistogramDataPointSnapshot.builder()
                .labels(labels)
                .classicHistogramBuckets(buckets.build())
                .sum(durationsNs.sum() / 1e9)
                .build();
    }
}
