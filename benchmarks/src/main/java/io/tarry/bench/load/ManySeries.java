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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Compares the release of an occurrence with that of other records, beside ten million series and with a 256 MB heap.  */
public final class ManySeries implements Benchmark {
    private static final int RELEASED = 400_000;

    /** The JIT compiler takes a third of the CPU time in the first rounds. */
    private static final int WARM_UP_ROUNDS = 3;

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

        try (BrokerProcess server = bench.server(Contender.TARRY).withTarryOptions("-Xmx256m")) {
            server.start();
            var clients = new BenchClients(server);
            BenchTopic topic = clients.createTopic("load", PARTITIONS, Map.of());

            TimerLoads.send(
                    server,
                    topic,
                    series,
                    () -> withId(
                            Long.toString(System.currentTimeMillis() + random.nextLong(DAY_MS, 7 * DAY_MS)),
                            "x-deliver-every",
                            "7d"));
            var rounds = new AtomicInteger();
            Bench.Run round = () -> {
                double noId = TimerLoads.release(
                        server, topic, RELEASED, dueMs -> ProduceRequests.record(null, VALUE, "x-deliver-at", dueMs));
                double withId = TimerLoads.release(server, topic, RELEASED, this::withId);

                double atRate =
                        TimerLoads.release(server, topic, RELEASED, dueMs -> withId(dueMs, "x-deliver-every", "1d"));
                double byRule = TimerLoads.release(
                        server,
                        topic,
                        RELEASED,
                        dueMs -> withId(dueMs, "x-deliver-cron", dailyAt(dueMs), "x-deliver-zone", ZONE));
                if (rounds.incrementAndGet() > WARM_UP_ROUNDS) {
                    plain.add(Contender.TARRY, noId);
                    named.add(Contender.TARRY, withId);
                    every.add(Contender.TARRY, atRate);
                    cron.add(Contender.TARRY, byRule);
                }
            };
            for (int i = 0; i < WARM_UP_ROUNDS; i++) {
                round.run();
            }
            bench.repeat(round);
        }
        return List.of(plain, named, every, cron);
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
