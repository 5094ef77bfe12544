package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.LatencyProbe;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.client.RequestPump;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.Contender;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.HdrHistogram.Histogram;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.record.internal.CompressionType;

/**
 * Measures the lateness of timers that become due within one second, are a quarter of a megabyte apart in the log, and
 * are not in the page cache.
 */
public final class ColdTimers implements Benchmark {
    private static final int TIMERS = 10_000;
    private static final long LEAD_MS = 60_000;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure p99 = Figure.cost("Lateness of 10,000 scattered records on a cold disk, p99", "ms");
        bench.each(
                server -> {
                    var clients = new BenchClients(server);
                    BenchTopic bulk = clients.createTopic("load", 16, Map.of());
                    BenchTopic topic = clients.createTopic("timers", 1, Map.of());
                    ProduceRequests.Encoded filler = ProduceRequests.covering(
                                    bulk, 16, partition -> ProduceRequests.plainBatch(16, 1000))
                            .get(0);
                    long dueMs = System.currentTimeMillis() + LEAD_MS;
                    try (var pump = new RequestPump(server, 1)) {
                        pump.send(
                                2L * TIMERS,
                                number -> number % 2 == 0 ? filler : timer(topic, dueMs + number * 500 / TIMERS));
                    }
                    server.restartCold();
                    var micros = new Histogram(3);
                    try (var probe = new LatencyProbe(clients);
                            Consumer<byte[], byte[]> consumer = clients.tail(topic, Map.of())) {
                        probe.run(bench.warmUpTime(), 100);
                        TimerLoads.sleepUntil(dueMs - 2000);
                        while (micros.getTotalCount() < TIMERS && System.currentTimeMillis() < dueMs + LEAD_MS) {
                            consumer.poll(Duration.ofSeconds(1))
                                    .forEach(record -> micros.recordValue(LatencyProbe.latenessMicros(record)));
                        }
                    }
                    if (micros.getTotalCount() != TIMERS) {
                        throw new IllegalStateException(micros.getTotalCount() + " records arrived");
                    }
                    p99.add(Contender.TARRY, micros.getValueAtPercentile(99) / 1e3);
                },
                Contender.TARRY);
        return List.of(p99);
    }

    private static ProduceRequests.Encoded timer(BenchTopic topic, long dueMs) {
        return ProduceRequests.of(
                topic,
                0,
                1,
                partition -> ProduceRequests.batch(
                        CompressionType.NONE,
                        1,
                        index -> ProduceRequests.record(null, new byte[200], "x-deliver-at", Long.toString(dueMs))));
    }
}
