package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.UUID;

/** Measures the disk and the memory that one pending record takes, and what its history leaves behind. The heap is 256 MB. */
public final class PendingFootprint implements Benchmark {
    private static final byte[] VALUE = new byte[100];

    private final Random random = new Random(1);

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        var figures = new ArrayList<Figure>();
        figures.addAll(measure(bench, "no id", /* withId= */ false, Map.of()));
        figures.addAll(measure(bench, "an id and no history", /* withId= */ true, Map.of("delay.history.ms", "0")));
        figures.addAll(measure(bench, "an id and history", /* withId= */ true, Map.of()));
        return figures;
    }

    private List<Figure> measure(Bench bench, String kind, boolean withId, Map<String, String> settings)
            throws Exception {
        long count = bench.timers() / 10;
        try (BrokerProcess server = bench.server(Contender.TARRY).withTarryOptions("-Xmx256m")) {
            server.start();
            BenchTopic topic = new BenchClients(server).createTopic("load", TimerLoads.PARTITIONS, settings);
            TimerLoads.send(server, topic, count, () -> {
                String delay = Long.toString(random.nextLong(TimerLoads.DAY_MS, 365 * TimerLoads.DAY_MS));
                return withId
                        ? ProduceRequests.record(
                                null,
                                VALUE,
                                "x-delay",
                                delay,
                                "x-delay-id",
                                new UUID(random.nextLong(), random.nextLong()).toString())
                        : ProduceRequests.record(null, VALUE, "x-delay", delay);
            });
            double heapMegabytes = server.liveHeapBytes() / 1e6;
            double processMegabytes = server.anonymousMegabytes();
            server.stop();
            String all = String.format(Locale.ROOT, "%,d pending with %s", count, kind);
            return List.of(
                    Figure.cost("Log for a record with " + kind, "bytes")
                            .add(Contender.TARRY, (double) server.diskBytes("commitlog") / count),
                    Figure.cost("Indexes for a record with " + kind, "bytes")
                            .add(Contender.TARRY, (double) server.diskBytes("index", "consumequeue") / count),
                    Figure.cost("Live heap for " + all, "MB").add(Contender.TARRY, heapMegabytes),
                    Figure.cost("Anonymous memory for " + all, "MB").add(Contender.TARRY, processMegabytes));
        }
    }
}
