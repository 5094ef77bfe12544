package io.tarry.bench.load;

import static io.tarry.bench.load.TimerLoads.DAY_MS;
import static io.tarry.bench.load.TimerLoads.PARTITIONS;
import static io.tarry.bench.load.TimerLoads.VALUE;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Compares the release of an occurrence with that of other records, beside ten million series and with a 256 MB heap. It also measures what the history of ids costs. */
public final class ManySeries implements Benchmark {
    private static final int RELEASED = 400_000;
    private static final String ZONE = "America/New_York";

    private final Random random = new Random(1);
    private long nextId;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        long series = bench.timers() / 10;
        String size = String.format(Locale.ROOT, ", beside %,d series", series);
        Figure plain = Figure.cost("Releasing a record with no id" + size, "µs of CPU");
        Figure named = Figure.cost("Releasing a record with an id" + size, "µs of CPU");
        Figure every = Figure.cost("Releasing an occurrence at a fixed rate" + size, "µs of CPU");
        Figure cron = Figure.cost("Releasing an occurrence of a cron rule" + size, "µs of CPU");
        Figure historyOn = Figure.cost("Scheduling and releasing a record with an id, history on", "µs of CPU");
        Figure historyOff = Figure.cost("Scheduling and releasing a record with an id, history off", "µs of CPU");
        try (BrokerProcess server = bench.server(Contender.TARRY).withTarryOptions("-Xmx256m")) {
            server.start();
            var clients = new BenchClients(server);
            BenchTopic topic = clients.createTopic("load", PARTITIONS, Map.of());
            BenchTopic noHistory = clients.createTopic("no-history", PARTITIONS, Map.of("delay.history.ms", "0"));
            TimerLoads.send(
                    server,
                    topic,
                    series,
                    () -> withId(
                            Long.toString(System.currentTimeMillis() + random.nextLong(DAY_MS, 7 * DAY_MS)),
                            "x-deliver-every",
                            "7d"));
            var warm = new AtomicBoolean(); // The first round only warms up the JIT.
            Bench.Run round = () -> {
                var noId = TimerLoads.release(
                        server, topic, RELEASED, dueMs -> ProduceRequests.record(null, VALUE, "x-deliver-at", dueMs));
                var on = TimerLoads.release(server, topic, RELEASED, this::withId);
                var off = TimerLoads.release(server, noHistory, RELEASED, this::withId);
                var atRate =
                        TimerLoads.release(server, topic, RELEASED, dueMs -> withId(dueMs, "x-deliver-every", "1d"));
                var byRule = TimerLoads.release(
                        server,
                        topic,
                        RELEASED,
                        dueMs -> withId(dueMs, "x-deliver-cron", dailyAt(dueMs), "x-deliver-zone", ZONE));
                if (warm.getAndSet(true)) {
                    plain.add(Contender.TARRY, noId.releaseMicros());
                    named.add(Contender.TARRY, on.releaseMicros());
                    every.add(Contender.TARRY, atRate.releaseMicros());
                    cron.add(Contender.TARRY, byRule.releaseMicros());
                    historyOn.add(Contender.TARRY, on.scheduleMicros() + on.releaseMicros());
                    historyOff.add(Contender.TARRY, off.scheduleMicros() + off.releaseMicros());
                }
            };
            round.run();
            bench.repeat(round);
        }
        return List.of(plain, named, every, cron, historyOn, historyOff);
    }

    private SimpleRecord withId(String dueMs, String... more) {
        return ProduceRequests.record(
                null,
                VALUE,
                Stream.concat(Stream.of("x-deliver-at", dueMs, "x-delay-id", "reminder-" + nextId++), Stream.of(more))
                        .toArray(String[]::new));
    }

    private static String dailyAt(String dueMs) {
        ZonedDateTime local = Instant.ofEpochMilli(Long.parseLong(dueMs)).atZone(ZoneId.of(ZONE));
        return local.getSecond() + " " + local.getMinute() + " " + local.getHour() + " * * *";
    }
}
