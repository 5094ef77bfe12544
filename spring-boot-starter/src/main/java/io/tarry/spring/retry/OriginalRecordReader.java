package io.tarry.spring.retry;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a failed record again, as bytes. The listener had only what a deserializer made of it. Serializing that would need a matching serializer, and
 * would lose the fields and headers that the deserializer dropped. Thread-safe.
 */
final class OriginalRecordReader implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final Duration POLL_TIME = Duration.ofMillis(100);

    /** Up to this distance it reads on, which is cheaper than fetching the same batch again when many records in a row fail. */
    private static final int MAX_RECORDS_PASSED = 1000;

    /** After this long it fetches anew, because what it has fetched ahead may be of a topic that has been deleted and created again. */
    private static final Duration MAX_PAUSE = Duration.ofSeconds(1);

    private final Map<String, Object> settings;

    /** Guarded by this. */
    private long lastStartNs;

    /** Guarded by this. It is created at the first failure. */
    private @Nullable Consumer<byte[], byte[]> consumer;

    OriginalRecordReader(Map<String, Object> connection) {
        settings = new HashMap<>(connection);
        settings.putAll(Map.of(
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                "none",
                ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG,
                false,
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                1,
                ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG,
                64 * 1024,
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                0));
    }

    /** Returns empty if retention or compaction has removed the record since the listener got it. */
    synchronized Optional<ConsumerRecord<byte[], byte[]>> read(TopicPartition partition, long offset) {
        if (consumer == null) {
            consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        }
        long startNs = System.nanoTime();
        if (startNs - lastStartNs > MAX_PAUSE.toNanos() || !isShortlyBefore(consumer, partition, offset)) {
            consumer.assign(Set.of(partition));
            consumer.seek(partition, offset);
        }
        lastStartNs = startNs;
        while (System.nanoTime() - startNs < TIMEOUT.toNanos()) {
            try {
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL_TIME)) {
                    if (record.offset() == offset) {
                        return Optional.of(record);
                    }
                }
            } catch (OffsetOutOfRangeException e) {
                if (e.offsetOutOfRangePartitions().containsValue(offset)) {
                    return Optional.empty();
                }
                consumer.seek(partition, offset);
            }
            if (consumer.position(partition, TIMEOUT) > offset) {
                return Optional.empty();
            }
        }
        throw new TimeoutException(
                "The record at offset " + offset + " of " + partition + " could not be read again within 30 s.");
    }

    private static boolean isShortlyBefore(Consumer<?, ?> consumer, TopicPartition partition, long offset) {
        if (!consumer.assignment().contains(partition)) {
            return false;
        }
        long distance = offset - consumer.position(partition, TIMEOUT);
        return distance >= 0 && distance <= MAX_RECORDS_PASSED;
    }

    @Override
    public synchronized void close() {
        if (consumer != null) {
            consumer.close();
        }
    }
}
