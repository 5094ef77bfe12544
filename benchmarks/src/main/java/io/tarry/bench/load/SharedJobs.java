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
 * Eight standard share consumers work through one partition, ten jobs at a time, and accept each job. The jobs are
 * produced before each run, so only their delivery and acknowledgement are measured.
 */
public final class SharedJobs implements Benchmark {
    private static final String GROUP = "workers";
    private static final int WORKERS = 8;
    private static final int JOBS_PER_BATCH = 10;
    private static final int JOB_BYTES = 100;
    private static final int BATCHES_PER_WARM_UP_ROUND = 1_500;
    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure perCpuSecond = Figure.rate("Share group of eight on one partition, per CPU-second", "jobs");
        Figure perSecond = Figure.rate("Share group of eight on one partition, per second", "jobs");

        bench.both(server -> {
            var clients = new BenchClients(server);
            BenchTopic topic = clients.createTopic("jobs", 1, Map.of());
            clients.createShareGroup(GROUP);
            ProduceRequests.Encoded batch =
                    ProduceRequests.of(topic, 0, 1, partition -> ProduceRequests.plainBatch(JOBS_PER_BATCH, JOB_BYTES));
            try (var pump = new RequestPump(server, 1);
                    var pool = new WorkerPool(clients, topic)) {

                Callable<Long> round = () -> pool.finish(pump.send(BATCHES_PER_WARM_UP_ROUND, number -> batch));
                // Start the warm-up time only when every worker has its assignment.
                while (!pool.haveAllWorked()) {
                    round.call();
                }
                long batchesPerRun =
                        (long) (warmUp(bench, round) * bench.runTime().toMillis() / 1000 / JOBS_PER_BATCH) + 1;
                bench.repeat(() -> {
                    long jobs = pump.send(batchesPerRun, number -> batch);
                    // Wait for the broker's background work on the new records.
                    new CpuMeter(server).cpuSecondsOnceIdle();
                    var meter = new CpuMeter(server);
                    long finished = pool.finish(jobs);
                    perSecond.add(server.contender(), finished / meter.seconds());
                    perCpuSecond.add(server.contender(), finished / meter.cpuSecondsOnceIdle());
                });
            }
        });
        return List.of(perCpuSecond, perSecond);
    }

    /** Returns the jobs per second, so that a run can last as long for a fast broker as for a slow one. */
    private static double warmUp(Bench bench, Callable<Long> round) throws Exception {
        long startNs = System.nanoTime();
        long jobs = 0;
        do {
            jobs += round.call();
        } while (System.nanoTime() - startNs < bench.warmUpTime().toNanos());
        return jobs * 1e9 / (System.nanoTime() - startNs);
    }

    /** The share consumers, which poll only during a call to {@link #finish}. */
    private static final class WorkerPool implements AutoCloseable {
        private final List<ShareConsumer<byte[], byte[]>> workers = new ArrayList<>();
        private final Set<Object> haveWorked = ConcurrentHashMap.newKeySet();
        private final ExecutorService threads = Executors.newFixedThreadPool(WORKERS);

        WorkerPool(BenchClients clients, BenchTopic topic) {
            for (int i = 0; i < WORKERS; i++) {
                workers.add(clients.worker(GROUP, topic, JOBS_PER_BATCH));
            }
        }

        boolean haveAllWorked() {
            return haveWorked.size() == WORKERS;
        }

        /**
         * Polls until the workers have received this many jobs and the broker has confirmed their acknowledgements.
         * Returns the count.
         */
        long finish(long jobs) throws InterruptedException, ExecutionException {
            var given = new AtomicLong();
            var tasks = new ArrayList<Callable<Object>>();
            workers.forEach(worker -> tasks.add(Executors.callable(() -> work(worker, given, jobs))));
            for (Future<Object> task : threads.invokeAll(tasks, TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
                task.get();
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
