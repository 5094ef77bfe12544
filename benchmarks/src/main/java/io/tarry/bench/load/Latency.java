package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.LatencyProbe;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.Contender;
import java.util.List;

/** Measures the latency from a standard producer to a standard consumer, and the lateness of delayed records. */
public final class Latency implements Benchmark {
    private static final long DELAY_MS = 500;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure p50 = Figure.cost("Produce to consume, p50", "ms");
        Figure p99 = Figure.cost("Produce to consume, p99", "ms");
        Figure cpu = Figure.cost("Broker CPU for each of those records", "ms");
        Figure late = Figure.cost("Lateness of delayed records, p99, beside Kafka's plain p99", "ms");
        // Warm up the clients first. They share this JVM, so their JIT compilation would otherwise count against the
        // first broker.
        bench.each(
                server -> {
                    try (var probe = new LatencyProbe(new BenchClients(server))) {
                        probe.run(bench.warmUpTime(), 0);
                    }
                },
                Contender.TARRY);
        bench.both(server -> {
            try (var probe = new LatencyProbe(new BenchClients(server))) {
                probe.run(bench.warmUpTime().multipliedBy(2), 0);
                bench.repeat(() -> {
                    var meter = new CpuMeter(server);
                    LatencyProbe.Result result = probe.run(bench.runTime(), 0);
                    cpu.add(server.contender(), 1e3 * meter.cpuSeconds() / result.records());
                    p50.add(server.contender(), result.p50());
                    p99.add(server.contender(), result.p99());
                });
                if (server.contender() == Contender.TARRY) {
                    probe.run(bench.warmUpTime(), DELAY_MS);
                    bench.repeat(() -> late.add(
                            Contender.TARRY,
                            probe.run(bench.runTime(), DELAY_MS).p99()));
                }
            }
        });
        late.copyFrom(p99, Contender.KAFKA);
        return List.of(p50, p99, cpu, late);
    }
}
