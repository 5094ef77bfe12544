package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.report.Figure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A standard producer commits transactions one after another, each with a small record for each of 16 partitions. */
public final class TransactionLoad implements Benchmark {
    private static final int PARTITIONS = 16;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure perSecond = Figure.rate("Small transactions, per second", "commits");
        bench.both(server -> {
            var clients = new BenchClients(server);
            BenchTopic topic = clients.createTopic("load", PARTITIONS, Map.of());
            try (Producer<byte[], byte[]> producer = clients.producer(Map.of("transactional.id", "bench"));
                    var reader = new FetchReader(server, topic)) {
                producer.initTransactions();
                var total = new LongAdder();
                total.add(commitFor(producer, topic, bench.warmUpTime()));
                bench.repeat(() -> {
                    var meter = new CpuMeter(server);
                    long commits = commitFor(producer, topic, bench.runTime());
                    perSecond.add(server.contender(), commits / meter.seconds());
                    total.add(commits);
                });
                reader.expect(total.sum() * PARTITIONS);
            }
        });
        return List.of(perSecond);
    }

    private static long commitFor(Producer<byte[], byte[]> producer, BenchTopic topic, Duration time) {
        var value = new byte[100];
        long commits = 0;
        for (long endNs = System.nanoTime() + time.toNanos(); System.nanoTime() - endNs < 0; commits++) {
            producer.beginTransaction();
            for (int partition = 0; partition < PARTITIONS; partition++) {
                var unused = producer.send(new ProducerRecord<>(topic.name(), partition, null, value));
            }
            producer.commitTransaction();
        }
        return commits;
    }
}
