package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.FixedRate;
import io.tarry.bench.client.RocketMqTimerClient;
import io.tarry.bench.client.TarryTimerClient;
import io.tarry.bench.client.TimerClient;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import io.tarry.bench.server.RocketMqProcess;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Compares Tarry's timers with RocketMQ's, from the due time until a stock consumer hands the record to its application. */
public final class TimerPeers implements Benchmark {
    private static final int VALUE_BYTES = 100;
    private static final long STEADY_INTERVAL_NS = 500_000;
    private static final long STEADY_DELAY_MS = 2000;
    private static final int BURST_RECORDS = 500_000;
    private static final int WARM_UP_RECORDS = 200_000;
    private static final long WARM_UP_LEAD_MS = 3000;
    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    private record Figures(Figure p99, Figure early, Figure burst) {
        static Figures beside(String peer) {
            return new Figures(
                    Figure.cost("Lateness at 2,000 a second, p99, beside " + peer, "ms"),
                    Figure.cost("Records that came early there", "%"),
                    Figure.cost("Delivering 500,000 at once, beside " + peer, "ms"));
        }

        List<Figure> all() {
            return List.of(p99, early, burst);
        }
    }

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figures usual = Figures.beside("RocketMQ on its defaults");
        Figures finest = Figures.beside("RocketMQ at its finest precision");
        var trials = new ArrayList<Bench.Run>();
        if (bench.includes(Contender.TARRY)) {
            trials.add(() -> measureTarry(bench, usual));
        }
        if (bench.includes(Contender.ROCKETMQ)) {
            trials.add(() -> measureRocketMq(bench, RocketMqProcess.DEFAULT_PRECISION_MS, usual));
            trials.add(() -> measureRocketMq(bench, RocketMqProcess.FINEST_PRECISION_MS, finest));
        }
        bench.inTurns(Bench.Setup.USUAL, trials);
        for (int i = 0; i < usual.all().size(); i++) {
            finest.all().get(i).copyFrom(usual.all().get(i), Contender.TARRY);
        }
        return Stream.concat(usual.all().stream(), finest.all().stream()).toList();
    }

    private static void measureTarry(Bench bench, Figures figures) throws Exception {
        var arrivals = new Arrivals();
        try (BrokerProcess server = bench.server(Contender.TARRY)) {
            server.start();
            try (var client = new TarryTimerClient(new BenchClients(server), arrivals)) {
                measure(bench, Contender.TARRY, client, arrivals, figures);
            }
        }
    }

    private static void measureRocketMq(Bench bench, int precisionMs, Figures figures) throws Exception {
        var arrivals = new Arrivals();
        try (var server = new RocketMqProcess(precisionMs, bench.folder());
                var client = new RocketMqTimerClient(server, arrivals)) {
            measure(bench, Contender.ROCKETMQ, client, arrivals, figures);
        }
    }

    private static void measure(
            Bench bench, Contender contender, TimerClient client, Arrivals arrivals, Figures figures) throws Exception {
        // The second warm-up shows how long the sending of a burst takes, and so how far ahead its due time has to be.
        long sendMs = 0;
        for (int warmUp = 0; warmUp < 2; warmUp++) {
            sendMs = sendTogether(client, WARM_UP_RECORDS, System.currentTimeMillis() + WARM_UP_LEAD_MS);
            arrivals.await(WARM_UP_RECORDS);
        }
        long leadMs = 3 * sendMs * BURST_RECORDS / WARM_UP_RECORDS / 2 + WARM_UP_LEAD_MS;
        sendSteadily(client, arrivals, bench.warmUpTime().dividedBy(2));

        bench.repeat(() -> {
            double[] lateMs = sendSteadily(client, arrivals, bench.runTime());
            figures.p99().add(contender, lateMs[lateMs.length * 99 / 100]);
            figures.early()
                    .add(
                            contender,
                            100.0 * DoubleStream.of(lateMs).filter(ms -> ms < 0).count() / lateMs.length);

            long dueMs = System.currentTimeMillis() + leadMs;
            sendTogether(client, BURST_RECORDS, dueMs);
            TimerLoads.sleepUntil(dueMs);
            figures.burst().add(contender, arrivals.await(BURST_RECORDS)[BURST_RECORDS - 1]);
        });
    }

    /** Returns how many milliseconds the sending took. */
    private static long sendTogether(TimerClient client, int records, long dueMs) throws InterruptedException {
        long startMs = System.currentTimeMillis();
        for (int i = 0; i < records; i++) {
            send(client, dueMs);
        }
        client.flush();
        return System.currentTimeMillis() - startMs;
    }

    private static double[] sendSteadily(TimerClient client, Arrivals arrivals, Duration time)
            throws InterruptedException {
        int records = (int) (time.toNanos() / STEADY_INTERVAL_NS);
        FixedRate.run(records, STEADY_INTERVAL_NS, dueNs -> send(client, System.currentTimeMillis() + STEADY_DELAY_MS));
        client.flush();
        return arrivals.await(records);
    }

    private static void send(TimerClient client, long dueMs) {
        client.send(ByteBuffer.allocate(VALUE_BYTES).putLong(dueMs).array(), dueMs);
    }

    /** Notes how late each record arrives. Its value starts with its due time. */
    private static final class Arrivals implements TimerClient.Receiver {
        private DoubleStream.Builder lateMs = DoubleStream.builder();
        private int count;

        @Override
        public synchronized void received(byte[] value) {
            Instant now = Instant.now();
            lateMs.add((now.getEpochSecond() * 1000 - ByteBuffer.wrap(value).getLong()) + now.getNano() / 1e6);
            count++;
        }

        /** Waits for this many records since the last call, and returns how late each was, in rising order. An early record has a negative value. */
        synchronized double[] await(int records) throws InterruptedException {
            for (long startNs = System.nanoTime();
                    count < records && System.nanoTime() - startNs < TIMEOUT.toNanos(); ) {
                wait(50);
            }
            if (count != records) {
                throw new IllegalStateException(count + " records have arrived, of " + records + " that were sent");
            }
            double[] sorted = lateMs.build().sorted().toArray();
            lateMs = DoubleStream.builder();
            count = 0;
            return sorted;
        }
    }
}
