package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.client.RequestPump;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.util.List;
import java.util.Map;

/** Writes and reads 100,000 partitions in a heap of 512 MB, before and after a {@code kill -9}. */
public final class ManyPartitions implements Benchmark {
    private static final int PARTITIONS = 100_000;
    private static final int ROUNDS = 30;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        try (BrokerProcess server = bench.server(Contender.TARRY).withTarryOptions("-Xmx512m")) {
            server.start();
            BenchTopic topic = new BenchClients(server).createTopic("load", PARTITIONS, Map.of());
            List<ProduceRequests.Encoded> requests =
                    ProduceRequests.covering(topic, 250, partition -> ProduceRequests.plainBatch(1, 1000));
            var meter = new CpuMeter(server);
            long records;
            // Each connection is an idempotent producer, and this heap has room for only one in every partition.
            try (var pump = new RequestPump(server, 1)) {
                records = pump.send(
                        (long) ROUNDS * requests.size(), number -> requests.get((int) (number % requests.size())));
            }
            double perCpu = records / meter.cpuSecondsOnceIdle();
            long handles = server.descriptorsAndMappings();
            server.kill();
            double restartSeconds = server.start();
            try (var reader = new FetchReader(server, topic)) {
                reader.expect(records);
            }
            return List.of(
                    Figure.rate("100,000 partitions in 512 MB, per CPU-second", "records")
                            .add(Contender.TARRY, perCpu),
                    Figure.cost("Descriptors and mappings there, the JVM's own included", "count")
                            .add(Contender.TARRY, (double) Math.max(handles, server.descriptorsAndMappings())),
                    Figure.cost("Restart there after kill -9", "s").add(Contender.TARRY, restartSeconds));
        }
    }
}
