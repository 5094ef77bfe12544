package io.tarry.bench.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.client.Kcat;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.LongAdder;

/** Has kcat produce records of 1 KB over TLS, and read such records back. */
public final class TlsLoad implements Benchmark {
    private static final int PARTITIONS = 16;
    private static final int RECORDS = 500_000;
    private static final int RECORD_BYTES = 1000;

    /** One pass over the records is too short for the resolution of the CPU clock. */
    private static final int PASSES_PER_RUN = 2;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure produce = Figure.rate("Produce over TLS from kcat, per CPU-second", "records");
        Figure fetch = Figure.rate("Fetch over TLS by kcat, per CPU-second", "records");
        bench.each(
                Bench.Setup.TLS,
                server -> {
                    var clients = new BenchClients(server);
                    var written = new Kcat(server, clients.createTopic("written", PARTITIONS, Map.of()));
                    var read = new Kcat(server, clients.createTopic("read", PARTITIONS, Map.of()));
                    Path lines = Files.write(
                            server.scratch("lines"),
                            Collections.nCopies(
                                    RECORDS, new String(ProduceRequests.text(new Random(1), RECORD_BYTES), UTF_8)));

                    var passes = new LongAdder();
                    measure(bench, server, produce, () -> {
                        written.produce(lines);
                        passes.increment();
                    });
                    try (var reader = new FetchReader(server, written.topic())) {
                        reader.expect(passes.sum() * RECORDS);
                    }

                    read.produce(lines);
                    measure(bench, server, fetch, () -> {
                        long records = read.consume();
                        if (records != RECORDS) {
                            throw new IllegalStateException("kcat read %d records of %d".formatted(records, RECORDS));
                        }
                    });
                },
                Contender.KAFKA,
                Contender.TARRY);
        return List.of(produce, fetch);
    }

    private static void measure(Bench bench, BrokerProcess server, Figure figure, Bench.Run pass) throws Exception {
        WarmUp.run(bench.warmUpTime(), (hasSmallRequests, time, maxBytes) -> pass.run());
        bench.repeat(() -> {
            var meter = new CpuMeter(server);
            for (int i = 0; i < PASSES_PER_RUN; i++) {
                pass.run();
            }
            figure.add(server.contender(), PASSES_PER_RUN * RECORDS / meter.cpuSecondsOnceIdle());
        });
    }
}
