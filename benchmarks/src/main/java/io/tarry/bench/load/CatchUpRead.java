package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.client.RequestPump;
import io.tarry.bench.report.Figure;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Writes half a gigabyte of the bulk load, and then reads it repeatedly from its start, out of the page cache. */
public final class CatchUpRead implements Benchmark {
    private static final long BYTES = 512L << 20;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure perCpu = Figure.rate("Catch-up read, per CPU-second", "records");
        Figure perSecond = Figure.rate("Catch-up read, per second", "records");
        bench.both(server -> {
            BenchTopic topic = new BenchClients(server).createTopic("load", 16, Map.of());
            try (var pump = new RequestPump(server, 4);
                    var reader = new FetchReader(server, topic)) {
                pump.sendFor(
                        ProduceRequests.covering(topic, 16, partition -> ProduceRequests.plainBatch(16, 1000)),
                        Duration.ofMinutes(5),
                        BYTES);
                reader.expect(pump.records());
                readFor(reader, topic, bench.warmUpTime());
                bench.repeat(() -> {
                    var meter = new CpuMeter(server);
                    long records = readFor(reader, topic, bench.runTime());
                    perSecond.add(server.contender(), records / meter.seconds());
                    perCpu.add(server.contender(), records / meter.cpuSeconds());
                });
            }
        });
        return List.of(perCpu, perSecond);
    }

    private static long readFor(FetchReader reader, BenchTopic topic, Duration time) throws IOException {
        long records = 0;
        for (long endNs = System.nanoTime() + time.toNanos(); System.nanoTime() - endNs < 0; ) {
            records += reader.read(0, topic.partitions(), /* verify= */ false);
        }
        return records;
    }
}
