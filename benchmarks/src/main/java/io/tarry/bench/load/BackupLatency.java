package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.LatencyProbe;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.Contender;
import java.util.List;
import java.util.Map;

/** Measures the latency from producer to consumer without a backup, and while one runs on the same machine and disk at its default rate. */
public final class BackupLatency implements Benchmark {
    private static final int RECORDS = 1_500_000;
    private static final byte[] VALUE = new byte[1000];

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure without = Figure.cost("Produce to consume with no backup, p99", "ms");
        Figure during = Figure.cost("Produce to consume during a backup, p99", "ms");
        bench.each(
                server -> {
                    var clients = new BenchClients(server);
                    TimerLoads.send(
                            server,
                            clients.createTopic("load", TimerLoads.PARTITIONS, Map.of()),
                            RECORDS,
                            () -> ProduceRequests.record(null, VALUE));
                    try (var probe = new LatencyProbe(clients)) {
                        probe.run(bench.warmUpTime().multipliedBy(2), 0);
                        bench.repeat(() -> without.add(
                                Contender.TARRY, probe.run(bench.runTime(), 0).p99()));
                        Process backup = server.runCommand("backup", "--to=" + server.scratch("backup"));
                        try {
                            // The command's own JVM takes both cores while it starts, which a backup from another
                            // machine does not.
                            probe.run(bench.warmUpTime().dividedBy(2), 0);
                            bench.repeat(() -> during.add(
                                    Contender.TARRY,
                                    probe.run(bench.runTime(), 0).p99()));
                            if (!backup.isAlive() || backup.waitFor() != 0) {
                                throw new IllegalStateException(
                                        "The backup failed, or ended before the measurement did");
                            }
                        } finally {
                            backup.destroyForcibly();
                        }
                    }
                },
                Contender.TARRY);
        return List.of(without, during);
    }
}
