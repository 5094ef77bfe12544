package io.tarry.bench.load;

import static io.tarry.bench.load.TimerLoads.PARTITIONS;
import static io.tarry.bench.load.TimerLoads.VALUE;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchHttp;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.client.LatencyProbe;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Measures how late one topic's records are while ten million are due in another topic that is paused, and then paced. The heap is 256 MB. */
public final class ThrottledTopic implements Benchmark {
    private static final long DELAY_MS = 100;
    private static final int PACE = 1000;

    /** Sending a million records takes less than this. */
    private static final long SEND_MS_PER_MILLION = 3000;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        long backlog = bench.timers() / 10;
        Figure alone = Figure.cost("Lateness with nothing else due, p99", "ms");
        Figure paused =
                Figure.cost(String.format(Locale.ROOT, "Lateness with %,d due in a paused topic, p99", backlog), "ms");
        Figure paced = Figure.cost(
                String.format(
                        Locale.ROOT, "Lateness with %,d due in a topic paced to %,d a second, p99", backlog, PACE),
                "ms");
        try (BrokerProcess server = bench.server(Contender.TARRY).withTarryOptions("-Xmx256m")) {
            server.start();
            var clients = new BenchClients(server);
            BenchTopic campaign = clients.createTopic(
                    "campaign",
                    PARTITIONS,
                    Map.of("delay.release.paused", "true", "delay.release.max.per.second", "" + PACE));
            try (var probe = new LatencyProbe(clients);
                    var reader = new FetchReader(server, campaign)) {
                probe.run(bench.warmUpTime(), DELAY_MS);
                bench.repeat(() -> alone.add(
                        Contender.TARRY, probe.run(bench.runTime(), DELAY_MS).p99()));

                long dueMs = System.currentTimeMillis() + 5000 + backlog * SEND_MS_PER_MILLION / 1_000_000;
                TimerLoads.send(
                        server,
                        campaign,
                        backlog,
                        () -> ProduceRequests.record(null, VALUE, "x-deliver-at", Long.toString(dueMs)));
                TimerLoads.sleepUntil(
                        dueMs - bench.runTime().toMillis() / 2); // They fall due in the middle of the first run.
                bench.repeat(() -> paused.add(
                        Contender.TARRY, probe.run(bench.runTime(), DELAY_MS).p99()));
                reader.expect(0);

                new BenchHttp(server).timeMs("POST", "/api/delayed/resume?topic=campaign", "\"paused\":false");
                bench.repeat(() -> paced.add(
                        Contender.TARRY, probe.run(bench.runTime(), DELAY_MS).p99()));
                TimerLoads.awaitRecords(reader, PACE);
            }
        }
        return List.of(alone, paused, paced);
    }
}
