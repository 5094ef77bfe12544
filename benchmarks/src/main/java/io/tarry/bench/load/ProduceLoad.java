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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.DoubleSupplier;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Produces as fast as the broker accepts records. */
public record ProduceLoad(String name, Shape shape, Map<String, String> topicSettings, Batches batches, boolean delays)
        implements Benchmark {
    /** Limits the data of a run, so that it stays well within the page cache even for the faster broker. */
    static final long MAX_RUN_BYTES_PER_MS = 512 << 10;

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
        return run(bench, name, Bench.Setup.USUAL);
    }

    /** Returns the same load as on a machine that has just started, where each page that a broker writes is touched for the first time. */
    public Benchmark onEmptyCache() {
        return bench -> run(bench, name + " with an empty page cache", Bench.Setup.EMPTY_CACHE);
    }

    private List<Figure> run(Bench bench, String title, Bench.Setup setup) throws Exception {
        Figure perCpu = Figure.rate(title + ", per CPU-second", "records");
        Figure perSecond = Figure.rate(title + ", per second", "records");
        bench.each(
                setup,
                server -> {
                    BenchTopic topic = new BenchClients(server)
                            .createTopic("load", shape.partitions() * bench.widen(), topicSettings);
                    measure(bench, server, topic, server::cpuSeconds, perCpu, perSecond);
                },
                topicSettings.isEmpty() && !delays
                        ? new Contender[] {Contender.KAFKA, Contender.TARRY, Contender.FLOOR}
                        : new Contender[] {Contender.KAFKA, Contender.TARRY});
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
        List<ProduceRequests.Encoded> requests = requests(topic, server.contender());
        try (var pump = new RequestPump(server, shape.connections())) {
            List<ProduceRequests.Encoded> small = smallRequests(topic, server.contender());
            WarmUp.run(
                    bench.warmUpTime(),
                    (hasSmallRequests, time, maxBytes) ->
                            pump.sendFor(hasSmallRequests ? small : requests, time, maxBytes));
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
    List<ProduceRequests.Encoded> requests(BenchTopic topic, Contender contender) {
        var random = new Random(1);
        var requests = new ArrayList<ProduceRequests.Encoded>();
        while (requests.size() < 16) {
            requests.addAll(ProduceRequests.covering(
                    topic, shape.batchesPerRequest(), partition -> batches.next(random, contender)));
        }
        return requests;
    }

    /** Builds requests for the warm-up, each with one record of this load. */
    List<ProduceRequests.Encoded> smallRequests(BenchTopic topic, Contender contender) {
        RecordBatch whole = batches.next(new Random(1), contender).firstBatch();
        var record = new SimpleRecord(whole.iterator().next());
        return ProduceRequests.covering(
                topic, 1, partition -> ProduceRequests.batch(whole.compressionType(), 1, index -> record));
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
