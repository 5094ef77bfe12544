package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.client.RequestPump;
import io.tarry.bench.report.Figure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ShareConsumer;

/**
 * Eight stock share consumers work through one partition, ten jobs at a time, and accept each. The jobs are produced
 * before each run, so only their delivery and acknowledgement are measured.
 */
public final class SharedJobs implements Benchmark {
    private static final String GROUP = "workers";
    private static final int WORKERS = 8;
    private static final int JOBS_PER_BATCH = 10;
    private static final int JOB_BYTES = 100;
    private static final int JOBS_PER_SECOND_OF_RUN = 7_500;
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure perCpuSecond = Figure.rate("Share group of eight on one partition, per CPU-second", "jobs");
        Figure perSecond = Figure.rate("Share group of eight on one partition, per second", "jobs");
        long batchesPerRun = Math.max(1, bench.runTime().toMillis() * JOBS_PER_SECOND_OF_RUN / 1000 / JOBS_PER_BATCH);
        bench.both(server -> {
            var clients = new BenchClients(server);
            BenchTopic topic = clients.createTopic("jobs", 1, Map.of());
            clients.createShareGroup(GROUP);
            ProduceRequests.Encoded batch =
                    ProduceRequests.of(topic, 0, 1, partition -> ProduceRequests.plainBatch(JOBS_PER_BATCH, JOB_BYTES));
            try (var pump = new RequestPump(server, 1);
                    var crew = new Crew(clients, topic)) {
                // The time to warm up counts from when every worker has its assignment.
                while (!crew.haveAllWorked()) {
                    crew.finish(pump.send(batchesPerRun, number -> batch));
                }
                for (long endNs = System.nanoTime() + bench.warmUpTime().toNanos(); System.nanoTime() - endNs < 0; ) {
                    crew.finish(pump.send(batchesPerRun, number -> batch));
                }
                bench.repeat(() -> {
                    long jobs = pump.send(batchesPerRun, number -> batch);
                    new CpuMeter(server).cpuSecondsAtRest(); // Lets the broker finish with what was produced.
                    var meter = new CpuMeter(server);
                    long finished = crew.finish(jobs);
                    perSecond.add(server.contender(), finished / meter.seconds());
                    perCpuSecond.add(server.contender(), finished / meter.cpuSecondsAtRest());
                });
            }
        });
        return List.of(perCpuSecond, perSecond);
    }

    /** The workers, which poll only while they are asked to finish jobs. */
    private static final class Crew implements AutoCloseable {
        private final List<ShareConsumer<byte[], byte[]>> workers = new ArrayList<>();
        private final Set<Object> haveWorked = ConcurrentHashMap.newKeySet();
        private final ExecutorService threads = Executors.newFixedThreadPool(WORKERS);

        Crew(BenchClients clients, BenchTopic topic) {
            for (int i = 0; i < WORKERS; i++) {
                workers.add(clients.worker(GROUP, topic, JOBS_PER_BATCH));
            }
        }

        boolean haveAllWorked() {
            return haveWorked.size() == WORKERS;
        }

        /**
         * Returns when they have been given so many and have had their answers confirmed, with how many they were
         * given.
         */
        long finish(long jobs) throws InterruptedException, ExecutionException {
            var given = new AtomicLong();
            var shifts = new ArrayList<Callable<Object>>();
            workers.forEach(worker -> shifts.add(Executors.callable(() -> work(worker, given, jobs))));
            for (Future<Object> shift : threads.invokeAll(shifts, PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
                shift.get();
            }
            if (given.get() != jobs) {
                throw new IllegalStateException("The workers were given %d jobs of %d".formatted(given.get(), jobs));
            }
            return jobs;
        }

        private void work(ShareConsumer<byte[], byte[]> worker, AtomicLong given, long jobs) {
            while (given.get() < jobs) {
                int count = worker.poll(Duration.ofMillis(10)).count();
                if (count > 0) {
                    given.addAndGet(count);
                    haveWorked.add(worker);
                }
            }
            worker.commitSync()
                    .values()
                    .forEach(failure -> failure.ifPresent(cause -> {
                        throw cause;
                    }));
        }

        @Override
        public void close() {
            threads.shutdownNow();
            workers.forEach(worker -> worker.close(Duration.ZERO));
        }
    }
}
