package io.tarry.it.crash;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.numbered;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.internal.CompressionType;

/**
 * An idempotent producer that sends numbered records as fast as it may, on a thread of its own, until told to finish.
 * A record's key is the producer's name and its number, and the number alone decides its partition and its delay.
 */
final class Load {
    static final int DELAY_MS = 700;

    private static final int MAX_IN_FLIGHT = 1_000;
    private static final int MAX_VALUE_BYTES = 600;

    private final String name;
    private final TestTopic topic;
    private final Producer<String, String> producer;
    private final Semaphore window = new Semaphore(MAX_IN_FLIGHT);
    private final AtomicInteger acknowledged = new AtomicInteger();
    private final AtomicReference<Exception> failure = new AtomicReference<>();
    private final Future<Integer> sentCount;
    private volatile boolean finishing;

    Load(Clients clients, TestTopic topic, CompressionType codec) {
        this.name = codec.name;
        this.topic = topic;
        this.producer = clients.producer("enable.idempotence=true", "compression.type=" + codec.name);
        this.sentCount = CompletableFuture.supplyAsync(this::run, task -> new Thread(task, "load-" + name).start());
    }

    static boolean isDelayed(int number) {
        return number % 4 == 0;
    }

    static String valueOf(int number) {
        return Character.toString('a' + number % 26).repeat(number % MAX_VALUE_BYTES);
    }

    int acknowledgedCount() {
        return acknowledged.get();
    }

    /** Stops sending, checks that all that was sent has been acknowledged, and returns its keys in order. */
    List<String> finish() {
        finishing = true;
        int count = get(sentCount);
        assertThat(failure.get()).as("the first failure of %s", name).isNull();
        return numbered(name + " ", count);
    }

    private int run() {
        int number = 0;
        while (!finishing) {
            window.acquireUninterruptibly();
            var unused = producer.send(recordOf(number++), this::onAnswer);
        }
        producer.flush();
        return number;
    }

    private ProducerRecord<String, String> recordOf(int number) {
        List<Header> headers = isDelayed(number) ? Headers.parse("x-delay=" + DELAY_MS) : List.of();
        return new ProducerRecord<>(
                topic.name(), number % topic.partitionCount(), name + " " + number, valueOf(number), headers);
    }

    private void onAnswer(RecordMetadata stored, Exception error) {
        if (error == null) {
            acknowledged.incrementAndGet();
        } else {
            failure.compareAndSet(null, error);
        }
        window.release();
    }
}
