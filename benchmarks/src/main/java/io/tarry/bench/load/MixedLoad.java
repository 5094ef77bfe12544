package io.tarry.bench.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchClients;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FixedRate;
import io.tarry.bench.report.Figure;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.Recorder;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Stock clients as a few services would run them. Two producers send keyed records at a fixed rate, and two consumer groups of two members read
 * them. A fifth of the records have a delay and an id. Kafka gets the same headers, and delivers those records at once.
 */
public final class MixedLoad implements Benchmark {
    private static final int PARTITIONS = 16;
    private static final int PRODUCERS = 2;
    private static final int GROUPS = 2;
    private static final int MEMBERS_PER_GROUP = 2;
    private static final long INTERVAL_NS = 200_000;
    private static final int RECORDS_PER_DELAYED = 5;
    private static final byte[] DELAY = "500ms".getBytes(UTF_8);
    private static final int VALUE_BYTES = 1000;
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figure perCpu = Figure.rate("Mixed, per CPU-second", "records");
        Figure p99 = Figure.cost("Mixed, produce to consume, p99", "ms");
        bench.both(server -> {
            try (var services = new Services(new BenchClients(server))) {
                services.run(Duration.ofSeconds(1)); // This also waits for the groups to form.
                services.run(bench.warmUpTime().multipliedBy(2));
                bench.repeat(() -> {
                    var meter = new CpuMeter(server);
                    long records = services.run(bench.runTime().multipliedBy(2));
                    perCpu.add(server.contender(), records / meter.cpuSecondsOnceIdle());
                    p99.add(
                            server.contender(),
                            services.latencyMicros.getIntervalHistogram().getValueAtPercentile(99) / 1e3);
                });
            }
        });
        return List.of(perCpu, p99);
    }

    /** The clients, which send and poll only during a call to {@link #run}. */
    private static final class Services implements AutoCloseable {
        /** The latency of the records without a delay. */
        final Recorder latencyMicros = new Recorder(3);

        private final BenchTopic topic;
        private final List<Producer<byte[], byte[]>> producers = new ArrayList<>();
        private final List<Consumer<byte[], byte[]>> members = new ArrayList<>();
        private final ExecutorService threads = Executors.newCachedThreadPool();
        private final AtomicLong nextKey = new AtomicLong();

        Services(BenchClients clients) throws Exception {
            topic = clients.createTopic("orders", PARTITIONS, Map.of());
            for (int i = 0; i < PRODUCERS; i++) {
                producers.add(clients.producer(Map.of()));
            }
            for (int i = 0; i < GROUPS * MEMBERS_PER_GROUP; i++) {
                members.add(clients.member("group-" + i % GROUPS, topic));
            }
        }

        /** Sends for this long, and returns the number of records once every group has read them all. */
        long run(Duration time) throws InterruptedException, ExecutionException {
            latencyMicros.reset();
            long perProducer = time.toNanos() / INTERVAL_NS;
            var unread = new AtomicLong(perProducer * PRODUCERS * GROUPS);
            var tasks = new ArrayList<Callable<Object>>();
            members.forEach(member -> tasks.add(Executors.callable(() -> read(member, unread))));
            producers.forEach(producer -> tasks.add(
                    Executors.callable(() -> FixedRate.run(perProducer, INTERVAL_NS, dueNs -> send(producer, dueNs)))));
            for (Future<Object> task :
                    threads.invokeAll(tasks, time.plus(TIMEOUT).toSeconds(), TimeUnit.SECONDS)) {
                task.get();
            }
            if (unread.get() != 0) {
                throw new IllegalStateException("The groups have read " + -unread.get() + " records too many");
            }
            return perProducer * PRODUCERS;
        }

        private void send(Producer<byte[], byte[]> producer, long dueNs) {
            long number = nextKey.incrementAndGet();
            byte[] key = ("order-" + number).getBytes(UTF_8);
            var record = new ProducerRecord<>(
                    topic.name(),
                    key,
                    ByteBuffer.allocate(VALUE_BYTES).putLong(dueNs).array());
            if (number % RECORDS_PER_DELAYED == 0) {
                record.headers().add("x-delay", DELAY).add("x-delay-id", key);
            }
            var unused = producer.send(record);
        }

        private void read(Consumer<byte[], byte[]> member, AtomicLong unread) {
            while (unread.get() > 0) {
                for (ConsumerRecord<byte[], byte[]> record : member.poll(Duration.ofMillis(100))) {
                    if (!record.headers().iterator().hasNext()) {
                        latencyMicros.recordValue((System.nanoTime()
                                        - ByteBuffer.wrap(record.value()).getLong())
                                / 1000);
                    }
                    unread.decrementAndGet();
                }
            }
        }

        @Override
        public void close() {
            threads.shutdownNow();
            producers.forEach(Producer::close);
            members.forEach(Consumer::close);
        }
    }
}
