package io.tarry.bench.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.HdrHistogram.Histogram;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.utils.Utils;

/**
 * Measures end-to-end latency with a standard producer that sends 2,000 records a second, and a standard consumer.
 *
 * <p>Latency counts from when each record should have been sent, so that a stall counts against all the records that it
 * delays. For a delayed record, it counts from the due time.
 */
public final class LatencyProbe implements AutoCloseable {
    private static final long INTERVAL_NS = 500_000;
    private static final int VALUE_BYTES = 100;

    /** The number of records, and their latency percentiles in milliseconds. */
    public record Result(long records, double p50, double p99) {}

    private final BenchTopic topic;
    private final List<Header> headers;
    private final Producer<byte[], byte[]> producer;
    private final Consumer<byte[], byte[]> consumer;

    public LatencyProbe(BenchClients clients) throws Exception {
        topic = clients.createTopic("probe", 1, Map.of());
        headers = List.of();
        producer = clients.producer(Map.of("linger.ms", 0));
        consumer = clients.tail(topic, Map.of());
    }

    /** Measures from a relay's inbox to one of its targets. A record arrives when its transaction has committed. */
    public LatencyProbe(BenchClients clients, BenchTopic inbox, BenchTopic target) {
        topic = inbox;
        headers = List.of(new RecordHeader("x-deliver-to", target.name().getBytes(UTF_8)));
        producer = clients.producer(Map.of("linger.ms", 0));
        consumer = clients.tail(target, Map.of("isolation.level", "read_committed"));
    }

    /** Measures for this long. If {@code delayMs} is above zero, each record is sent with that delay. */
    public Result run(Duration time, long delayMs) {
        long count = time.toNanos() / INTERVAL_NS;
        CompletableFuture<Void> sending =
                CompletableFuture.runAsync(() -> send(count, delayMs), task -> new Thread(task).start());
        var micros = new Histogram(3);
        while (micros.getTotalCount() < count) {
            BenchClients.awaitRecords(consumer)
                    .forEach(record -> micros.recordValue(
                            delayMs > 0
                                    ? latenessMicros(record)
                                    : (System.nanoTime()
                                                    - ByteBuffer.wrap(record.value())
                                                            .getLong())
                                            / 1000));
        }
        sending.join();
        return new Result(count, micros.getValueAtPercentile(50) / 1e3, micros.getValueAtPercentile(99) / 1e3);
    }

    /** How long ago a delayed record was due. */
    public static long latenessMicros(ConsumerRecord<?, ?> record) {
        long dueMs = Long.parseLong(
                Utils.utf8(record.headers().lastHeader("x-delayed-until").value()));
        return Instant.ofEpochMilli(dueMs).until(Instant.now(), ChronoUnit.MICROS);
    }

    private void send(long count, long delayMs) {
        FixedRate.run(count, INTERVAL_NS, dueNs -> {
            var record = new ProducerRecord<byte[], byte[]>(
                    topic.name(),
                    ByteBuffer.allocate(VALUE_BYTES).putLong(dueNs).array());
            headers.forEach(record.headers()::add);
            if (delayMs > 0) {
                record.headers().add("x-delay", Long.toString(delayMs).getBytes(UTF_8));
            }
            var unused = producer.send(record);
        });
    }

    @Override
    public void close() {
        producer.close();
        consumer.close();
    }
}
