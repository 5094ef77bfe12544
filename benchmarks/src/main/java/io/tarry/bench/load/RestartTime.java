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
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Kills the broker just after a burst of writes, with 1 GB of log and with 10, and times the next start. */
public final class RestartTime implements Benchmark {
    private static final long GIGABYTE = 1_000_000_000;
    /** Just under a checkpoint's interval, so that as much as possible has to be replayed. */
    private static final long BURST_BYTES = 250_000_000;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        var figures = new ArrayList<Figure>();
        bench.each(
                server -> {
                    Topic topic = new Clients(server).createTopic("load", 16, Map.of());
                    List<Requests.Encoded> requests =
                            Requests.covering(topic, 16, partition -> Requests.plainBatch(16, 1000));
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
                    try (var reader = new Reader(server, topic)) {
                        reader.expect(records.sum());
                    }
                },
                Contender.TARRY);
        return figures;
    }

    private static long write(Server server, List<Requests.Encoded> requests, long bytes) throws IOException {
        try (var pump = new Pump(server, 4)) {
            return pump.sendFor(requests, Duration.ofMinutes(10), bytes);
        }
    }
}
