package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.client.RequestPump;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Produces as fast as the broker accepts records. */
public record ProduceLoad(String name, Shape shape, Map<String, String> topicSettings, Batches batches, boolean delays)
        implements Benchmark {
    /** Limits the data of a run, so that it stays well within the page cache even for the faster broker. */
    static final long MAX_RUN_BYTES_PER_MS = 512 << 10;

    static final long MAX_WARM_UP_BYTES = 6L << 30;
    static final int WARM_UP_RUNS = 10;
    private static final int BATCH_RECORDS = 16;
    private static final int VALUE_BYTES = 1000;
    private static final Shape BULK = new Shape(16, 16, 4);

    /** How a load is spread over partitions, requests and connections. */
    public record Shape(int partitions, int batchesPerRequest, int connections) {}

    /** Makes the batches of a load. */
    public interface Batches {
        MemoryRecords next(Random random, Contender contender);
    }

    public static ProduceLoad bulk(CompressionType codec) {
        if (codec == CompressionType.NONE) {
            return new ProduceLoad(
                    "Bulk",
                    BULK,
                    Map.of(),
                    (random, any) -> ProduceRequests.plainBatch(BATCH_RECORDS, VALUE_BYTES),
                    false);
        }
        Batches keyed = (random, any) -> ProduceRequests.batch(
                codec,
                BATCH_RECORDS,
                index -> ProduceRequests.record(
                        "order-" + random.nextInt(1_000_000_000),
                        ProduceRequests.text(random, VALUE_BYTES),
                        "trace-id",
                        Long.toHexString(random.nextLong()),
                        "content-type",
                        "application/json"));
        return new ProduceLoad("Bulk with keys, headers and " + codec.name, BULK, Map.of(), keyed, false);
    }

    public static ProduceLoad small() {
        return new ProduceLoad(
                "Small", new Shape(16, 1, 4), Map.of(), (random, any) -> ProduceRequests.plainBatch(1, 100), false);
    }

    public static ProduceLoad wide() {
        return new ProduceLoad(
                "Wide",
                new Shape(4000, 250, 4),
                Map.of(),
                (random, any) -> ProduceRequests.plainBatch(1, VALUE_BYTES),
                false);
    }

    public static ProduceLoad durable() {
        return new ProduceLoad(
                "Durable",
                new Shape(64, 1, 16),
                Map.of("flush.messages", "1"),
                (random, any) -> ProduceRequests.plainBatch(1, VALUE_BYTES),
                false);
    }

    /** Returns the load of delayed records. Kafka gets records of the same size without the delay header. */
    public static ProduceLoad delayed() {
        Batches batches = (random, contender) -> contender == Contender.KAFKA
                ? ProduceRequests.plainBatch(BATCH_RECORDS, VALUE_BYTES)
                : ProduceRequests.batch(
                        CompressionType.NONE,
                        BATCH_RECORDS,
                        index -> ProduceRequests.record(
                                null,
                                ProduceRequests.text(random, VALUE_BYTES),
                                "x-delay",
                                Integer.toString(random.nextInt(3_600_000, 86_400_000))));
        return new ProduceLoad("Scheduling, beside Kafka's plain bulk", BULK, Map.of(), batches, true);
    }

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure perCpu = Figure.rate(name + ", per CPU-second", "records");
        Figure perSecond = Figure.rate(name + ", per second", "records");
        Bench.Trial trial = server -> {
            BenchTopic topic =
                    new BenchClients(server).createTopic("load", shape.partitions() * bench.widen(), topicSettings);
            measure(bench, server, topic, server::cpuSeconds, perCpu, perSecond);
        };
        bench.both(trial);
        if (topicSettings.isEmpty() && !delays) {
            bench.each(trial, Contender.FLOOR);
        }
        return List.of(perCpu, perSecond);
    }

    /**
     * Returns the same load on three nodes, of which one leads every partition. The CPU time is the sum of all three.
     */
    public Benchmark onThreeNodes() {
        return bench -> {
            Figure perCpu = Figure.rate(name + " on three nodes, per CPU-second", "records");
            Figure perSecond = Figure.rate(name + " on three nodes, per second", "records");
            bench.bothOnThreeNodes(cluster -> {
                BenchTopic topic = cluster.createTopic("load", shape.partitions() * bench.widen());
                measure(bench, cluster.leaderOf(topic), topic, cluster::cpuSeconds, perCpu, perSecond);
            });
            return List.of(perCpu, perSecond);
        };
    }

    private void measure(
            Bench bench,
            BrokerProcess server,
            BenchTopic topic,
            DoubleSupplier cpuSeconds,
            Figure perCpu,
            Figure perSecond)
            throws Exception {
        List<ProduceRequests.Encoded> requests = requests(topic, server.contender(), shape.batchesPerRequest());
        try (var pump = new RequestPump(server, shape.connections())) {
            warmUp(pump, requests, bench.warmUpTime());
            bench.repeat(() -> {
                var meter = new CpuMeter(cpuSeconds);
                long records = pump.sendFor(
                        requests,
                        bench.runTime(),
                        MAX_RUN_BYTES_PER_MS * bench.runTime().toMillis());
                perSecond.add(server.contender(), records / meter.seconds());
                perCpu.add(server.contender(), records / meter.cpuSecondsOnceIdle());
            });
            readBack(server, topic, pump.records());
        }
    }

    /**
     * Builds at least 16 requests, going round the partitions several times if necessary, so that keys do not repeat at
     * once.
     */
    List<ProduceRequests.Encoded> requests(BenchTopic topic, Contender contender, int batchesPerRequest) {
        var random = new Random(1);
        var requests = new ArrayList<ProduceRequests.Encoded>();
        while (requests.size() < 16) {
            requests.addAll(
                    ProduceRequests.covering(topic, batchesPerRequest, partition -> batches.next(random, contender)));
        }
        return requests;
    }

    /**
     * Warms up in several short runs, so that a broker that reaches the byte limit early still gets the full time for
     * its JIT.
     */
    private static void warmUp(RequestPump pump, List<ProduceRequests.Encoded> requests, Duration time)
            throws IOException, InterruptedException {
        Duration part = time.dividedBy(WARM_UP_RUNS);
        for (int i = 0; i < WARM_UP_RUNS; i++) {
            long endNs = System.nanoTime() + part.toNanos();
            pump.sendFor(requests, part, MAX_WARM_UP_BYTES / WARM_UP_RUNS);
            TimeUnit.NANOSECONDS.sleep(endNs - System.nanoTime());
        }
        Thread.sleep(CpuMeter.IDLE_WAIT_MS);
    }

    private void readBack(BrokerProcess server, BenchTopic topic, long records) throws IOException {
        if (server.contender() != Contender.FLOOR) {
            try (var reader = new FetchReader(
                    server, delays && server.contender() == Contender.TARRY ? TimerLoads.SCHEDULE_TOPIC : topic)) {
                reader.expect(records);
            }
        }
    }
}
