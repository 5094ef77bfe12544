package io.tarry.bench.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.LatencyProbe;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import io.tarry.bench.server.MirrorMakerProcess;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleConsumer;
import java.util.function.DoubleSupplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/**
 * Measures the relay from its inbox to a target, both on Kafka. Tarry stores each record as a timer, releases it and forwards it. MirrorMaker, whose
 * figure stands in Kafka's column, only copies the same records from one topic to another.
 */
public final class RelayLoad implements Benchmark {
    private static final int PARTITIONS = 4;
    private static final int RECORDS = 1_000_000;
    private static final byte[] VALUE = new byte[100];
    private static final long DELAY_MS = 500;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure rate = Figure.rate("Inbox to target, beside MirrorMaker, per CPU-second", "records");
        Figure p50 = Figure.cost("Lateness in the target, p50", "ms");
        Figure p99 = Figure.cost("Lateness in the target, p99", "ms");
        try (BrokerProcess kafka = bench.server(Contender.KAFKA)) {
            kafka.start();
            var clients = new BenchClients(kafka);
            if (bench.includes(Contender.KAFKA)) {
                BenchTopic source = clients.createTopic("mirrored", 1, Map.of());
                BenchTopic copy = clients.createTopic(MirrorMakerProcess.copyOf(source.name()), 1, Map.of());
                try (var mirror = new MirrorMakerProcess(kafka, source.name(), bench.folder())) {
                    measure(
                            bench,
                            new Flow(clients, source, copy, mirror::cpuSeconds),
                            perCpuSecond -> rate.add(Contender.KAFKA, perCpuSecond));
                }
            }
            BenchTopic inbox = clients.createTopic("tarry-inbox", 1, Map.of("message.timestamp.type", "LogAppendTime"));
            BenchTopic target = clients.createTopic("orders", PARTITIONS, Map.of());
            try (BrokerProcess tarry = bench.server(Contender.TARRY)
                    .withTarrySettings(Map.of(
                            "relay.bootstrap.servers",
                            "127.0.0.1:" + kafka.address().getPort(),
                            "relay.topics",
                            target.name()))) {
                tarry.start();
                measure(
                        bench,
                        new Flow(clients, inbox, target, tarry::cpuSeconds),
                        perCpuSecond -> rate.add(Contender.TARRY, perCpuSecond));
                try (var probe = new LatencyProbe(clients, inbox, target)) {
                    probe.run(bench.warmUpTime(), DELAY_MS);
                    bench.repeat(() -> {
                        LatencyProbe.Result lateness = probe.run(bench.runTime(), DELAY_MS);
                        p50.add(Contender.TARRY, lateness.p50());
                        p99.add(Contender.TARRY, lateness.p99());
                    });
                }
            }
        }
        return List.of(rate, p50, p99);
    }

    private static void measure(Bench bench, Flow flow, DoubleConsumer results) throws Exception {
        flow.recordsPerCpuSecond(); // This also waits for the process to start.
        for (long startNs = System.nanoTime();
                System.nanoTime() - startNs < 3 * bench.warmUpTime().toNanos(); ) {
            flow.recordsPerCpuSecond();
        }
        bench.repeat(() -> results.accept(flow.recordsPerCpuSecond()));
    }

    /** Two topics on Kafka, and the CPU time of the process that moves records between them. */
    private record Flow(BenchClients clients, BenchTopic from, BenchTopic to, DoubleSupplier cpuSeconds) {
        double recordsPerCpuSecond() throws InterruptedException {
            try (Producer<byte[], byte[]> producer = clients.producer(Map.of());
                    Consumer<byte[], byte[]> consumer = clients.tail(to, Map.of("isolation.level", "read_committed"))) {
                var meter = new CpuMeter(cpuSeconds);
                List<Header> headers = List.of(
                        new RecordHeader("x-deliver-to", to.name().getBytes(UTF_8)),
                        new RecordHeader("x-delay", Long.toString(DELAY_MS).getBytes(UTF_8)));
                for (int i = 0; i < RECORDS; i++) {
                    var unused = producer.send(new ProducerRecord<>(
                            from.name(), null, Integer.toString(i).getBytes(UTF_8), VALUE, headers));
                }
                int arrived = 0;
                while (arrived < RECORDS) {
                    arrived += BenchClients.awaitRecords(consumer).count();
                }
                if (arrived > RECORDS) {
                    throw new IllegalStateException(
                            arrived + " records have arrived, of " + RECORDS + " that were sent");
                }
                return RECORDS / meter.cpuSecondsOnceIdle();
            }
        }
    }
}
