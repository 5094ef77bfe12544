package io.tarry.spring.boot;

import io.tarry.client.Cancel;
import io.tarry.client.RelayInbox;
import io.tarry.client.Schedule;
import io.tarry.spring.TarryTemplate;
import io.tarry.spring.retry.RetryHeaders;
import io.tarry.spring.retry.RetryRoutes;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.KafkaOperations;

/** Turns each call into records, and sends those with the application's template. */
final class KafkaTarryTemplate implements TarryTemplate {
    private final KafkaOperations<String, Object> kafka;
    private final @Nullable RelayInbox inbox;
    private final RetryRoutes retries;

    KafkaTarryTemplate(KafkaOperations<String, Object> kafka, @Nullable RelayInbox inbox, RetryRoutes retries) {
        this.kafka = kafka;
        this.inbox = inbox;
        this.retries = retries;
    }

    @Override
    public CompletableFuture<Void> send(String topic, @Nullable Object value, Schedule schedule) {
        ProducerRecord<String, Object> record =
                schedule.applyTo(new ProducerRecord<>(topic, schedule.id().orElse(null), value));
        return sendTogether(() -> Stream.of(addressed(record)));
    }

    @Override
    public CompletableFuture<Void> cancel(String topic, String id) {
        ProducerRecord<String, Object> cancel = Cancel.id(id).toRecord(topic, id);
        return sendTogether(
                () -> Stream.concat(Stream.of(addressed(cancel)), retryCancels(topic, RetryHeaders.tagOfId(id))));
    }

    @Override
    public CompletableFuture<Void> cancelTag(String topic, String tag) {
        return sendTogether(() -> {
            // The records with a tag have many keys, so the cancel could overtake those that wait for another
            // partition.
            kafka.flush();
            return Stream.concat(tagCancels(topic, tag), retryCancels(topic, tag));
        });
    }

    private Stream<ProducerRecord<String, Object>> retryCancels(String topic, String tag) {
        return retries.retryTopicsOf(topic).stream().flatMap(retryTopic -> tagCancels(retryTopic, tag));
    }

    /** The relay reads each partition of its inbox at its own pace, so each needs a copy of the cancel. */
    private Stream<ProducerRecord<String, Object>> tagCancels(String topic, String tag) {
        ProducerRecord<String, Object> cancel = addressed(Cancel.tag(tag).toRecord(topic, tag));
        if (inbox == null) {
            return Stream.of(cancel);
        }
        return kafka.partitionsFor(cancel.topic()).stream()
                .map(partition ->
                        new ProducerRecord<>(cancel.topic(), partition.partition(), tag, null, cancel.headers()));
    }

    private ProducerRecord<String, Object> addressed(ProducerRecord<String, Object> record) {
        return inbox == null ? record : inbox.address(record);
    }

    /** The records are made inside the transaction, because a transactional template can flush and look up partitions only there. */
    private CompletableFuture<Void> sendTogether(Supplier<Stream<ProducerRecord<String, Object>>> records) {
        if (kafka.isTransactional() && !kafka.inTransaction() && !kafka.isAllowNonTransactional()) {
            return kafka.executeInTransaction(transaction -> sendAll(records.get()));
        }
        return sendAll(records.get());
    }

    private CompletableFuture<Void> sendAll(Stream<ProducerRecord<String, Object>> records) {
        return CompletableFuture.allOf(
                records.toList().stream().map(kafka::send).toArray(CompletableFuture<?>[]::new));
    }
}
