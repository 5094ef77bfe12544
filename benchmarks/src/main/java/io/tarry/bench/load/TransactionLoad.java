package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BenchCluster;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** A standard producer commits transactions one after another, each with a small record for each of 16 partitions. */
public final class TransactionLoad implements Benchmark {
    private static final int PARTITIONS = 16;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure perSecond = Figure.rate("Small transactions, per second", "commits");
        Figure perCpu = Figure.rate("Small transactions, per CPU-second", "commits");
        bench.both(server -> {
            BenchTopic topic = new BenchClients(server).createTopic("load", PARTITIONS, Map.of());
            long commits = measure(bench, List.of(server), topic.all(), perSecond, perCpu);
            try (var reader = new FetchReader(server, topic)) {
                reader.expect(commits * PARTITIONS);
            }
        });
        return List.of(perSecond, perCpu);
    }

    /** Returns the same kind of load on three nodes. Each transaction has a record for each of three topics, which have different leaders. */
    public static Benchmark overThreeShards() {
        return bench -> {
            Figure perSecond = Figure.rate("Small transactions over three shards, per second", "commits");
            Figure perCpu = Figure.rate("The same, per CPU-second of the busiest node", "commits");
            bench.eachOn(
                    new BenchCluster.Size(3, 3),
                    cluster -> {
                        List<BenchTopic> topics = List.of(
                                cluster.createTopic("a", 1), cluster.createTopic("b", 1), cluster.createTopic("c", 1));
                        long commits = measure(
                                bench,
                                cluster.nodes(),
                                topics.stream()
                                        .flatMap(topic -> topic.all().stream())
                                        .toList(),
                                perSecond,
                                perCpu);
                        for (BenchTopic topic : topics) {
                            try (var reader = new FetchReader(cluster.leaderOf(topic), topic)) {
                                reader.expect(commits);
                            }
                        }
                    },
                    Contender.KAFKA,
                    Contender.TARRY);
            return List.of(perSecond, perCpu);
        };
    }

    /** Returns the number of commits, including those of the warm-up. */
    private static long measure(
            Bench bench, List<BrokerProcess> nodes, List<TopicPartition> partitions, Figure perSecond, Figure perCpu)
            throws Exception {
        BrokerProcess server = nodes.get(0);
        try (Producer<byte[], byte[]> producer =
                new BenchClients(server).producer(Map.of("transactional.id", "bench"))) {
            producer.initTransactions();
            var total = new LongAdder();
            total.add(commitFor(producer, partitions, bench.warmUpTime()));
            bench.repeat(() -> {
                List<CpuMeter> meters = nodes.stream().map(CpuMeter::new).toList();
                long commits = commitFor(producer, partitions, bench.runTime());
                perSecond.add(server.contender(), commits / meters.get(0).seconds());
                perCpu.add(
                        server.contender(),
                        commits
                                / meters.stream()
                                        .mapToDouble(CpuMeter::cpuSeconds)
                                        .max()
                                        .orElseThrow());
                total.add(commits);
            });
            return total.sum();
        }
    }

    private static long commitFor(Producer<byte[], byte[]> producer, List<TopicPartition> partitions, Duration time) {
        var value = new byte[100];
        long commits = 0;
        for (long endNs = System.nanoTime() + time.toNanos(); System.nanoTime() - endNs < 0; commits++) {
            producer.beginTransaction();
            for (TopicPartition partition : partitions) {
                var unused = producer.send(new ProducerRecord<>(partition.topic(), partition.partition(), null, value));
            }
            producer.commitTransaction();
        }
        return commits;
    }
}
