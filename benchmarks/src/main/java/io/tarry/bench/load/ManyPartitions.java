package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.Clients;
import io.tarry.bench.client.Pump;
import io.tarry.bench.client.Reader;
import io.tarry.bench.client.Requests;
import io.tarry.bench.client.Topic;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.Contender;
import io.tarry.bench.server.Server;
import java.util.List;
import java.util.Map;

/** Writes and reads 100,000 partitions in a heap of 512 MB, before and after a {@code kill -9}. */
public final class ManyPartitions implements Benchmark {
    private static final int PARTITIONS = 100_000;
    private static final int ROUNDS = 30;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        try (Server server = bench.server(Contender.TARRY).withTarryOptions("-Xmx512m")) {
            server.start();
            Topic topic = new Clients(server).createTopic("load", PARTITIONS, Map.of());
            List<Requests.Encoded> requests = Requests.covering(topic, 250, partition -> Requests.plainBatch(1, 1000));
            var meter = new Meter(server);
            long records;
            try (var pump = new Pump(server, 4)) {
                records = pump.send(
                        (long) ROUNDS * requests.size(), number -> requests.get((int) (number % requests.size())));
            }
            double perCpu = records / meter.cpuSecondsAtRest();
            long handles = server.descriptorsAndMappings();
            server.kill();
            double restartSeconds = server.start();
            try (var reader = new Reader(server, topic)) {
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
