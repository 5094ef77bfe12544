package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Measures the time from a {@code kill -9} of a partition's leader until a standard producer's next record is
 * acknowledged.
 */
public final class Failover implements Benchmark {
    private static final int RECORDS_BEFORE = 200;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure gap = Figure.cost("Writes resume after kill -9 of the leader", "s");
        bench.bothOnThreeNodes(cluster -> {
            BenchTopic topic = cluster.createTopic("load", 1);
            var record = new ProducerRecord<byte[], byte[]>(topic.name(), new byte[100]);
            var sent = new LongAdder();
            try (var producer = new KafkaProducer<>(
                    Map.<String, Object>of("bootstrap.servers", cluster.bootstrap(), "linger.ms", 0),
                    new ByteArraySerializer(),
                    new ByteArraySerializer())) {
                bench.repeat(() -> {
                    BrokerProcess leader = cluster.leaderOf(topic);
                    for (int i = 0; i < RECORDS_BEFORE; i++) {
                        producer.send(record).get();
                    }
                    long startNs = System.nanoTime();
                    leader.kill();
                    producer.send(record).get();
                    gap.add(cluster.contender(), (System.nanoTime() - startNs) / 1e9);
                    sent.add(RECORDS_BEFORE + 1);
                    leader.start();
                });
            }
            try (var reader = new FetchReader(cluster.leaderOf(topic), topic)) {
                reader.expect(sent.sum());
            }
        });
        return List.of(gap);
    }
}
