package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.Clients;
import io.tarry.bench.client.Probe;
import io.tarry.bench.client.Pump;
import io.tarry.bench.client.Reader;
import io.tarry.bench.client.Requests;
import io.tarry.bench.client.Topic;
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

/** A million small records fall due in one millisecond. Kafka takes the same records from a stock producer. */
public final class Herd implements Benchmark {
    private static final int RECORDS = 1_000_000;
    private static final int PARTITIONS = 16;
    private static final int BATCH_RECORDS = 125;
    private static final long LEAD_MS = 4000;
    private static final byte[] VALUE = Requests.text(new Random(1), 100);

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure time = Figure.cost("Releasing a million at once, beside Kafka taking them", "ms");
        Figure bystanders = Figure.cost("Produce to consume during that release, p99", "ms");
        bench.each(
                server -> {
                    var clients = new Clients(server);
                    Topic topic = clients.createTopic("load", PARTITIONS, Map.of());
                    try (Producer<byte[], byte[]> producer = clients.producer(Map.of());
                            var reader = new Reader(server, topic)) {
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
                    var clients = new Clients(server);
                    Topic topic = clients.createTopic("load", PARTITIONS, Map.of());
                    try (var probe = new Probe(clients);
                            var pump = new Pump(server, 2);
                            var reader = new Reader(server, topic)) {
                        probe.run(bench.warmUpTime(), 0);
                        for (int warmUp = 0; warmUp < 2; warmUp++) {
                            schedule(pump, topic);
                            Timers.awaitRecords(reader, pump.records());
                        }
                        bench.repeat(() -> {
                            long dueMs = schedule(pump, topic);
                            Timers.sleepUntil(dueMs);
                            CompletableFuture<Probe.Result> others =
                                    CompletableFuture.supplyAsync(() -> probe.run(Duration.ofMillis(500), 0));
                            Timers.awaitRecords(reader, pump.records());
                            time.add(Contender.TARRY, (double) (System.currentTimeMillis() - dueMs));
                            bystanders.add(Contender.TARRY, others.join().p99());
                        });
                        reader.expect(pump.records());
                    }
                },
                Contender.TARRY);
        return List.of(time, bystanders);
    }

    private static double produce(Producer<byte[], byte[]> producer, Topic topic) {
        long startNs = System.nanoTime();
        for (int i = 0; i < RECORDS; i++) {
            var unused = producer.send(new ProducerRecord<>(topic.name(), i % PARTITIONS, null, VALUE));
        }
        producer.flush();
        return (System.nanoTime() - startNs) / 1e6;
    }

    private static long schedule(Pump pump, Topic topic) throws IOException {
        long dueMs = System.currentTimeMillis() + LEAD_MS;
        Requests.Encoded request = Requests.covering(
                        topic,
                        PARTITIONS,
                        partition -> Requests.batch(
                                CompressionType.NONE,
                                BATCH_RECORDS,
                                index -> Requests.record(null, VALUE, "x-deliver-at", Long.toString(dueMs))))
                .get(0);
        pump.send(RECORDS / request.records(), number -> request);
        return dueMs;
    }
}
