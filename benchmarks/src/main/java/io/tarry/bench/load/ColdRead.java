package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.client.LatencyProbe;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.client.RequestPump;
import io.tarry.bench.report.Figure;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.PrimitiveIterator;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Writes a thousand partitions together, and then reads single partitions from the disk with an empty page cache. */
public final class ColdRead implements Benchmark {
    private static final int PARTITIONS = 1000;
    private static final int BATCHES_PER_PARTITION = 256;
    private static final int BATCH_RECORDS = 16;
    /**
     * The distance between the partitions that are read, so that reading one does not bring the next into the page
     * cache.
     */
    private static final int STRIDE = 16;

    private static final long PAUSE_MS = 100;

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure time = Figure.cost("Cold read of 4 MB, one partition of 1,000", "ms");
        Figure calm = Figure.cost("Tailing p99 before cold reads", "ms");
        Figure disturbed = Figure.cost("Tailing p99 during cold reads", "ms");
        bench.both(server -> {
            var clients = new BenchClients(server);
            BenchTopic topic = clients.createTopic("load", PARTITIONS, Map.of());
            List<ProduceRequests.Encoded> requests =
                    ProduceRequests.covering(topic, 50, partition -> ProduceRequests.plainBatch(BATCH_RECORDS, 1000));
            try (var pump = new RequestPump(server, 4)) {
                pump.send(
                        (long) BATCHES_PER_PARTITION * requests.size(),
                        number -> requests.get((int) (number % requests.size())));
            }
            server.restartCold();
            try (var probe = new LatencyProbe(clients);
                    var reader = new FetchReader(server, topic)) {
                TimerLoads.awaitRecords(reader, 1);
                probe.run(bench.warmUpTime(), 0);
                PrimitiveIterator.OfInt partitions = IntStream.range(0, PARTITIONS)
                        .map(i -> i * STRIDE % PARTITIONS + i * STRIDE / PARTITIONS)
                        .iterator();
                // Each partition can be read cold only once, so warm up the JIT by reading a single partition
                // repeatedly.
                int warm = partitions.nextInt();
                for (long endNs = System.nanoTime() + bench.warmUpTime().toNanos() / 3;
                        System.nanoTime() - endNs < 0; ) {
                    readOne(reader, warm);
                }
                for (int warmUp = 0; warmUp < 10; warmUp++) {
                    readOne(reader, partitions.nextInt());
                }
                bench.repeat(() -> time.add(server.contender(), readOne(reader, partitions.nextInt())));
                bench.repeat(() -> calm.add(
                        server.contender(), probe.run(bench.runTime(), 0).p99()));
                bench.repeat(() -> {
                    CompletableFuture<LatencyProbe.Result> tailing =
                            CompletableFuture.supplyAsync(() -> probe.run(bench.runTime(), 0));
                    while (!tailing.isDone()) {
                        readOne(reader, partitions.nextInt());
                        Thread.sleep(PAUSE_MS);
                    }
                    disturbed.add(server.contender(), tailing.join().p99());
                });
            }
        });
        return List.of(time, calm, disturbed);
    }

    private static double readOne(FetchReader reader, int partition) throws IOException {
        long startNs = System.nanoTime();
        long records = reader.read(partition, partition + 1, /* verify= */ false);
        if (records != BATCHES_PER_PARTITION * BATCH_RECORDS) {
            throw new IllegalStateException("Partition " + partition + " has " + records + " records");
        }
        return (System.nanoTime() - startNs) / 1e6;
    }
}
