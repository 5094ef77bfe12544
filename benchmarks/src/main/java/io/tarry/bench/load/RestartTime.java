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
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Kills the broker just after a burst of writes, with 1 GB of log and with 10, and times the next start. */
public final class RestartTime implements Benchmark {
    private static final long GIGABYTE = 1_000_000_000;
    /** Just under the checkpoint interval, so that as much as possible has to be replayed. */
    private static final long BURST_BYTES = 250_000_000;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        var figures = new ArrayList<Figure>();
        bench.each(
                server -> {
                    BenchTopic topic = new BenchClients(server).createTopic("load", 16, Map.of());
                    List<ProduceRequests.Encoded> requests =
                            ProduceRequests.covering(topic, 16, partition -> ProduceRequests.plainBatch(16, 1000));
                    var records = new LongAdder();
                    for (int gigabytes : List.of(1, 10)) {
                        Figure figure = Figure.cost("Restart after kill -9, from " + gigabytes + " GB of log", "s");
                        records.add(write(server, requests, gigabytes * GIGABYTE - records.sum() * 1000));
                        bench.repeat(() -> {
                            server.stop();
                            server.start();
                            records.add(write(server, requests, BURST_BYTES));
                            server.kill();
                            figure.add(Contender.TARRY, server.start());
                        });
                        figures.add(figure);
                    }
                    try (var reader = new FetchReader(server, topic)) {
                        reader.expect(records.sum());
                    }
                },
                Contender.TARRY);
        return figures;
    }

    private static long write(BrokerProcess server, List<ProduceRequests.Encoded> requests, long bytes)
            throws IOException {
        try (var pump = new RequestPump(server, 4)) {
            return pump.sendFor(requests, Duration.ofMinutes(10), bytes);
        }
    }
}
