package io.tarry.bench.load;

import static io.tarry.bench.load.TimerLoads.DAY_MS;
import static io.tarry.bench.load.TimerLoads.PARTITIONS;
import static io.tarry.bench.load.TimerLoads.REQUEST_RECORDS;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;

/**
 * Fills a broker that has a 256 MB heap with delayed records, which have ids and due times spread over a year. At a
 * tenth of the total and at the end, it measures the cost of scheduling, cancelling and releasing one record, and of a
 * restart.
 */
public final class ManyTimers implements Benchmark {

    private static final int SCHEDULED = 1_000_000;
    private static final int CANCELLED = 200_000;
    private static final int RELEASED = 300_000;
    private static final int RUNS = 5;

    private final Random random = new Random(1);
    private long nextId;
    private long scheduled;
    private long released;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        var figures = new ArrayList<Figure>();
        try (BrokerProcess server = bench.server(Contender.TARRY).withTarryOptions("-Xmx256m")) {
            server.start();
            BenchTopic topic = new BenchClients(server).createTopic("load", PARTITIONS, Map.of());
            for (long pending : List.of(bench.timers() / 10, bench.timers())) {
                schedule(server, topic, pending - nextId);
                figures.addAll(measure(server, topic, String.format(Locale.ROOT, ", with %,d pending", pending)));
            }
        }
        return figures;
    }

    private List<Figure> measure(BrokerProcess server, BenchTopic topic, String size) throws Exception {
        Figure scheduling = Figure.cost("Scheduling one" + size, "µs of CPU");
        Figure cancelling = Figure.cost("Cancelling one" + size, "µs of CPU");
        Figure releasing = Figure.cost("Releasing one" + size, "µs of CPU");
        Figure restart = Figure.cost("Restart after kill -9" + size, "s");
        for (int run = -1; run < RUNS; run++) { // The first run only warms up the JIT.
            double[] micros = {schedule(server, topic, SCHEDULED), cancel(server, topic), release(server, topic)};
            if (run >= 0) {
                scheduling.add(Contender.TARRY, micros[0]);
                cancelling.add(Contender.TARRY, micros[1]);
                releasing.add(Contender.TARRY, micros[2]);
            }
        }
        for (int run = 0; run < RUNS; run++) {
            server.stop();
            server.start();
            schedule(server, topic, RELEASED);
            server.kill();
            restart.add(Contender.TARRY, server.start());
        }
        try (var reader = new FetchReader(server, topic);
                var scheduleTopic = new FetchReader(server, TimerLoads.SCHEDULE_TOPIC)) {
            reader.expect(released);
            if (scheduleTopic.recordCount() != scheduled + released) {
                throw new IllegalStateException(
                        "Of %d records, %d were held".formatted(scheduled + released, scheduleTopic.recordCount()));
            }
        }
        return List.of(scheduling, cancelling, releasing, restart);
    }

    private double schedule(BrokerProcess server, BenchTopic topic, long count) throws Exception {
        scheduled += count / REQUEST_RECORDS * REQUEST_RECORDS;
        return TimerLoads.send(
                server,
                topic,
                count,
                () -> ProduceRequests.record(
                        null,
                        VALUE,
                        "x-delay",
                        Long.toString(random.nextLong(DAY_MS, 365 * DAY_MS)),
                        "x-delay-id",
                        "order-" + nextId++));
    }

    private double cancel(BrokerProcess server, BenchTopic topic) throws Exception {
        return TimerLoads.send(
                server,
                topic,
                CANCELLED,
                () -> ProduceRequests.record(null, null, "x-delay-cancel", "order-" + random.nextLong(nextId)));
    }

    private double release(BrokerProcess server, BenchTopic topic) throws Exception {
        released += RELEASED;
        return TimerLoads.release(
                server,
                topic,
                RELEASED,
                dueMs -> ProduceRequests.record(
                        null, VALUE, "x-deliver-at", dueMs, "x-delay-id", "soon-" + random.nextLong()));
    }
}
