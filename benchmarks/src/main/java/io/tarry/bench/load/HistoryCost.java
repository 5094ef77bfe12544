package io.tarry.bench.load;

import static io.tarry.bench.load.TimerLoads.PARTITIONS;
import static io.tarry.bench.load.TimerLoads.VALUE;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.util.List;
import java.util.Map;

/**
 * Measures what the history of ids costs, with a 256 MB heap. Each setting gets a broker of its own, because the merges of an index go on after the
 * work that caused them, and would be counted for the wrong setting.
 */
public final class HistoryCost implements Benchmark {
    private static final int RECORDS = 3_000_000;

    private long nextId;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        return List.of(measure(bench, "off", Map.of("delay.history.ms", "0")), measure(bench, "on", Map.of()));
    }

    private Figure measure(Bench bench, String state, Map<String, String> settings) throws Exception {
        Figure cost = Figure.cost("Scheduling and releasing a record with an id, history " + state, "µs of CPU");
        try (BrokerProcess server = bench.server(Contender.TARRY).withTarryOptions("-Xmx256m")) {
            server.start();
            BenchTopic topic = new BenchClients(server).createTopic("load", PARTITIONS, settings);
            scheduleAndRelease(server, topic); // This only warms up the JIT.
            bench.repeat(() -> cost.add(Contender.TARRY, scheduleAndRelease(server, topic)));
        }
        return cost;
    }

    private double scheduleAndRelease(BrokerProcess server, BenchTopic topic) throws Exception {
        try (var reader = new FetchReader(server, topic)) {
            long before = reader.recordCount();
            var meter = new CpuMeter(server);
            TimerLoads.send(
                    server,
                    topic,
                    RECORDS,
                    () -> ProduceRequests.record(null, VALUE, "x-delay", "500", "x-delay-id", "order-" + nextId++));
            TimerLoads.awaitRecords(reader, before + RECORDS);
            return meter.cpuSecondsOnceIdle() * 1e6 / RECORDS;
        }
    }
}
