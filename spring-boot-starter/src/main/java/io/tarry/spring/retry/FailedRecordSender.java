package io.tarry.spring.retry;

import static java.util.Objects.requireNonNull;

import io.tarry.client.RelayInbox;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.support.KafkaUtils;

/** Sends each record that one listener has failed on to its retry topic with a delay, or to its dead-letter topic. Thread-safe. */
final class FailedRecordSender implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FailedRecordSender.class);
    private static final long PAUSE_MS = 1000;

    private final RetryProperties properties;
    private final @Nullable RelayInbox inbox;

    /** Has each route under both of the topics that the listener reads. */
    private final Map<String, RetryRoute> routes = new HashMap<>();

    private final RetryTopicCreator topics;
    private final OriginalRecordReader originals;
    private final DefaultKafkaProducerFactory<byte[], byte[]> producers;
    private final KafkaTemplate<byte[], byte[]> kafka;
    private final DeadLetterPublishingRecoverer deadLetters;

    /**
     * @param connection the settings with which a client reaches the listener's cluster
     * @param transactionIdPrefix null unless the listener's container is transactional
     */
    FailedRecordSender(
            RetryProperties properties,
            @Nullable RelayInbox inbox,
            Collection<RetryRoute> listenerRoutes,
            Map<String, Object> connection,
            @Nullable String transactionIdPrefix) {
        this.properties = properties;
        this.inbox = inbox;
        for (RetryRoute route : listenerRoutes) {
            routes.put(route.topic(), route);
            routes.put(route.retryTopic(), route);
        }
        topics = new RetryTopicCreator(connection, listenerRoutes);
        originals = new OriginalRecordReader(connection);

        var settings = new HashMap<>(connection);
        settings.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, RetryTopicCreator.MAX_RECORD_BYTES);
        settings.put(ProducerConfig.LINGER_MS_CONFIG, 0);
        producers = new DefaultKafkaProducerFactory<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        if (transactionIdPrefix != null) {
            producers.setTransactionIdPrefix(transactionIdPrefix);
        }
        kafka = new KafkaTemplate<>(producers);
        deadLetters = new DeadLetterPublishingRecoverer(
                kafka, (record, failure) -> new TopicPartition(routeOf(record).deadLetterTopic(), -1));
        deadLetters.setAppendOriginalHeaders(false);
    }

    /** Creates the listener's missing retry and dead-letter topics, and returns whether all of them exist now. */
    boolean createTopics() {
        return topics.createMissing();
    }

    /** Returns once the broker has the retry or the dead letter, so that the record's offset can be committed. */
    void send(ConsumerRecord<?, ?> failed, Exception failure) {
        topics.createMissing();
        Optional<ConsumerRecord<byte[], byte[]>> found =
                originals.read(new TopicPartition(failed.topic(), failed.partition()), failed.offset());
        if (found.isEmpty()) {
            LOG.error(
                    "The listener failed on {}, which is not retried, because its topic has deleted it since.",
                    KafkaUtils.format(failed),
                    failure);
            return;
        }
        ConsumerRecord<byte[], byte[]> record = found.get();
        RetryHeaders.restore(record);
        RetryHeaders.removeDelayHeaders(record.headers());
        int attempt = RetryHeaders.attemptOf(record);
        RetryHeaders.noteOrigin(record);
        if (properties.retriesAfter(attempt, failure)) {
            retry(record, attempt, failure);
        } else {
            deadLetters.accept(record, failure);
            LOG.error(
                    "Attempt {} at {} failed. The record is now in {}.",
                    attempt,
                    KafkaUtils.format(record),
                    routeOf(record).deadLetterTopic(),
                    failure);
        }
    }

    private void retry(ConsumerRecord<byte[], byte[]> record, int attempt, Exception failure) {
        Duration backOff = properties.backOffAfter(attempt, ThreadLocalRandom.current());
        ProducerRecord<byte[], byte[]> retry = RetryHeaders.scheduleOf(record, backOff)
                .applyTo(new ProducerRecord<>(
                        routeOf(record).retryTopic(),
                        null,
                        record.key(),
                        record.value(),
                        RetryHeaders.forRetry(record, attempt + 1)));
        kafka.send(inbox == null ? retry : inbox.address(retry)).join();
        LOG.warn(
                "Attempt {} at {} failed, and the next follows in {} ms. The cause is {}",
                attempt,
                KafkaUtils.format(record),
                backOff.toMillis(),
                NestedExceptionUtils.getMostSpecificCause(failure).toString());
    }

    /** Sends the records as {@link #send} does, and commits their offsets in the same transaction. */
    void sendAndCommit(List<? extends ConsumerRecord<?, ?>> failed, Exception failure, Consumer<?, ?> consumer) {
        kafka.executeInTransaction(transaction -> {
            var offsets = new HashMap<TopicPartition, OffsetAndMetadata>();
            for (ConsumerRecord<?, ?> record : failed) {
                send(record, failure);
                offsets.put(
                        new TopicPartition(record.topic(), record.partition()),
                        new OffsetAndMetadata(record.offset() + 1));
            }
            transaction.sendOffsetsToTransaction(offsets, consumer.groupMetadata());
            return offsets;
        });
    }

    /** Keeps a listener from getting a record again and again at full speed while the record cannot be sent. */
    static void pauseAfterFailure() {
        try {
            Thread.sleep(PAUSE_MS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private RetryRoute routeOf(ConsumerRecord<?, ?> record) {
        return requireNonNull(routes.get(record.topic()), record.topic());
    }

    @Override
    public void close() {
        originals.close();
        producers.destroy();
    }
}
