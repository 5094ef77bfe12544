package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.Clients;
import io.tarry.bench.client.Pump;
import io.tarry.bench.client.Reader;
import io.tarry.bench.client.Requests;
import io.tarry.bench.client.Topic;
import io.tarry.bench.report.Figure;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Reads half a gigabyte of the bulk load from its start, again and again, out of the page cache. */
public final class CatchUpRead implements Benchmark {
    private static final long BYTES = 512L << 20;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure perCpu = Figure.rate("Catch-up read, per CPU-second", "records");
        Figure perSecond = Figure.rate("Catch-up read, per second", "records");
        bench.both(server -> {
            Topic topic = new Clients(server).createTopic("load", 16, Map.of());
            try (var pump = new Pump(server, 4);
                    var reader = new Reader(server, topic)) {
                pump.sendFor(
                        Requests.covering(topic, 16, partition -> Requests.plainBatch(16, 1000)),
                        Duration.ofMinutes(5),
                        BYTES);
                reader.expect(pump.records());
                readFor(reader, topic, bench.warmUpTime());
                bench.repeat(() -> {
                    var meter = new Meter(server);
                    long records = readFor(reader, topic, bench.runTime());
                    perSecond.add(server.contender(), records / meter.seconds());
                    perCpu.add(server.contender(), records / meter.cpuSeconds());
                });
            }
        });
        return List.of(perCpu, perSecond);
    }

    private static long readFor(Reader reader, Topic topic, Duration time) throws IOException {
        long records = 0;
        for (long endNs = System.nanoTime() + time.toNanos(); System.nanoTime() - endNs < 0; ) {
            records += reader.read(0, topic.partitions(), /* verify= */ false);
        }
        return records;
    }
}
