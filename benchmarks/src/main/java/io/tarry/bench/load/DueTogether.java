package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.client.LatencyProbe;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.client.RequestPump;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.Contender;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.record.internal.CompressionType;

/**
 * Measures the release of a million small records that are due in the same millisecond. For comparison, Kafka receives
 * the same records from a standard producer.
 */
public final class DueTogether implements Benchmark {
    private static final int RECORDS = 1_000_000;
    private static final int PARTITIONS = 16;
    private static final int BATCH_RECORDS = 125;
    private static final long LEAD_MS = 4000;
    private static final byte[] VALUE = ProduceRequests.text(new Random(1), 100);

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure time = Figure.cost("Releasing a million at once, beside Kafka taking them", "ms");
        Figure bystanders = Figure.cost("Produce to consume during that release, p99", "ms");
        bench.each(
                server -> {
                    var clients = new BenchClients(server);
                    BenchTopic topic = clients.createTopic("load", PARTITIONS, Map.of());
                    try (Producer<byte[], byte[]> producer = clients.producer(Map.of());
                            var reader = new FetchReader(server, topic)) {
                        produce(producer, topic);
                        produce(producer, topic);
                        long before = reader.recordCount();
                        var runs = new LongAdder();
                        bench.repeat(() -> {
                            time.add(Contender.KAFKA, produce(producer, topic));
                            runs.increment();
                        });
                        reader.expect(before + runs.sum() * RECORDS);
                    }
                },
                Contender.KAFKA);
        bench.each(
                server -> {
                    var clients = new BenchClients(server);
                    BenchTopic topic = clients.createTopic("load", PARTITIONS, Map.of());
                    try (var probe = new LatencyProbe(clients);
                            var pump = new RequestPump(server, 2);
                            var reader = new FetchReader(server, topic)) {
                        probe.run(bench.warmUpTime(), 0);
                        for (int warmUp = 0; warmUp < 2; warmUp++) {
                            schedule(pump, topic);
                            TimerLoads.awaitRecords(reader, pump.records());
                        }
                        bench.repeat(() -> {
                            long dueMs = schedule(pump, topic);
                            TimerLoads.sleepUntil(dueMs);
                            CompletableFuture<LatencyProbe.Result> others =
                                    CompletableFuture.supplyAsync(() -> probe.run(Duration.ofMillis(500), 0));
                            TimerLoads.awaitRecords(reader, pump.records());
                            time.add(Contender.TARRY, (double) (System.currentTimeMillis() - dueMs));
                            bystanders.add(Contender.TARRY, others.join().p99());
                        });
                        reader.expect(pump.records());
                    }
                },
                Contender.TARRY);
        return List.of(time, bystanders);
    }

    private static double produce(Producer<byte[], byte[]> producer, BenchTopic topic) {
        long startNs = System.nanoTime();
        for (int i = 0; i < RECORDS; i++) {
            var unused = producer.send(new ProducerRecord<>(topic.name(), i % PARTITIONS, null, VALUE));
        }
        producer.flush();
        return (System.nanoTime() - startNs) / 1e6;
    }

    private static long schedule(RequestPump pump, BenchTopic topic) throws IOException {
        long dueMs = System.currentTimeMillis() + LEAD_MS;
        ProduceRequests.Encoded request = ProduceRequests.covering(
                        topic,
                        PARTITIONS,
                        partition -> ProduceRequests.batch(
                                CompressionType.NONE,
                                BATCH_RECORDS,
                                index -> ProduceRequests.record(null, VALUE, "x-deliver-at", Long.toString(dueMs))))
                .get(0);
        pump.send(RECORDS / request.records(), number -> request);
        return dueMs;
    }
}
