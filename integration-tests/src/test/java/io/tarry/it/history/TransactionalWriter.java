package io.tarry.it.history;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.history.History.Attempt;
import io.tarry.it.history.History.Outcome;
import io.tarry.it.history.History.Read;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** One transactional id. It writes unique values to random partitions, and after any error starts a new producer. */
final class TransactionalWriter {
    static final int MAX_DELAY_MS = 200;

    private final Clients clients;
    private final String id;
    private final TestTopic topic;
    private final Random random;
    private Producer<String, String> producer;
    private int nextValue;

    TransactionalWriter(Clients clients, String id, TestTopic topic, Random random) {
        this.clients = clients;
        this.id = id;
        this.topic = topic;
        this.random = random;
    }

    String id() {
        return id;
    }

    /**
     * Runs one transaction. Most are committed, some aborted, and a few left for the next producer to abort.
     *
     * @param group whose offsets to move past the consumed records, if there are any
     */
    Attempt transact(List<Read> consumed, ConsumerGroupMetadata group) {
        var written = new ArrayList<String>();
        Outcome outcome = Outcome.ABORTED;
        try {
            begin();
            for (int left = random.nextInt(1, 6); left > 0; left--) {
                written.add(send());
            }
            if (!consumed.isEmpty()) {
                producer.sendOffsetsToTransaction(offsetsAfter(consumed), group);
            }
            int fate = random.nextInt(50);
            if (fate >= 10) {
                outcome = Outcome.UNKNOWN;
                producer.commitTransaction();
                outcome = Outcome.COMMITTED;
            } else if (fate > 0) {
                flushSometimes();
                producer.abortTransaction();
            } else {
                flushSometimes();
                dropProducer();
            }
        } catch (KafkaException | IllegalStateException e) {
            dropProducer();
        }
        return new Attempt(consumed, written, outcome);
    }

    /**
     * Starts a new producer, which ends any transaction that the last one left open. Throws if the broker cannot be
     * reached.
     */
    void connect() {
        if (producer == null) {
            // A short time-out leaves commits in doubt during an outage, and a long one makes the producer send them
            // again.
            int timeoutMs = random.nextBoolean() ? 500 : TestTimeout.LIMIT_MS;
            Producer<String, String> next =
                    clients.producer("transactional.id=" + id, "linger.ms=0", "max.block.ms=" + timeoutMs);
            try {
                next.initTransactions();
            } catch (KafkaException e) {
                next.close(Duration.ZERO);
                throw e;
            }
            producer = next;
        }
    }

    private void begin() {
        connect();
        producer.beginTransaction();
    }

    private String send() {
        String delay = random.nextInt(4) == 0 ? "x-delay=" + random.nextInt(MAX_DELAY_MS) : "";
        // The time and the delay help to trace an anomaly to the fault that caused it.
        String value = "%s %d at %s %s"
                .formatted(id, nextValue++, Instant.now(), delay)
                .strip();
        var headers = delay.isEmpty() ? Headers.parse() : Headers.parse(delay);
        var unused = producer.send(
                new ProducerRecord<>(topic.name(), random.nextInt(topic.partitionCount()), null, null, value, headers));
        return value;
    }

    /** Without a flush, the abort races the writes. */
    private void flushSometimes() {
        if (random.nextInt(4) > 0) {
            producer.flush();
        }
    }

    private void dropProducer() {
        if (producer != null) {
            producer.close(Duration.ZERO);
            producer = null;
        }
    }

    private static Map<TopicPartition, OffsetAndMetadata> offsetsAfter(List<Read> consumed) {
        var offsets = new HashMap<TopicPartition, OffsetAndMetadata>();
        consumed.forEach(read -> offsets.put(read.partition(), new OffsetAndMetadata(read.offset() + 1)));
        return offsets;
    }
}
