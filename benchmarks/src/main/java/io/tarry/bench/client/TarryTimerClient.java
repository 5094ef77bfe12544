package io.tarry.bench.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Sends and receives delayed records with Kafka's Java clients, on their defaults. */
public final class TarryTimerClient implements TimerClient {
    private final BenchTopic topic;
    private final Producer<byte[], byte[]> producer;
    private final Consumer<byte[], byte[]> consumer;
    private final CompletableFuture<?> reading;
    private final AtomicReference<Exception> failure = new AtomicReference<>();
    private volatile boolean closed;

    public TarryTimerClient(BenchClients clients, Receiver receiver) throws Exception {
        topic = clients.createTopic("timers", PARTITIONS, Map.of());
        producer = clients.producer(Map.of());
        consumer = clients.member("timers", topic);
        reading = CompletableFuture.runAsync(() -> read(receiver), task -> new Thread(task).start());
    }

    private void read(Receiver receiver) {
        while (!closed) {
            consumer.poll(Duration.ofSeconds(1)).forEach(record -> receiver.received(record.value()));
        }
    }

    @Override
    public void send(byte[] value, long dueMs) {
        var record = new ProducerRecord<byte[], byte[]>(topic.name(), value);
        record.headers().add("x-deliver-at", Long.toString(dueMs).getBytes(UTF_8));
        var unused = producer.send(record, (stored, refusal) -> failure.compareAndSet(null, refusal));
    }

    @Override
    public void flush() {
        producer.flush();
        if (failure.get() != null) {
            throw new IllegalStateException("Tarry has refused a record", failure.get());
        }
    }

    @Override
    public void close() {
        closed = true;
        reading.join();
        consumer.close();
        producer.close();
    }
}
