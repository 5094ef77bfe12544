package io.tarry.spring;

import static io.tarry.spring.Deliveries.awaitPending;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.client.DelayedRecords;
import io.tarry.client.Schedule;
import io.tarry.embedded.EmbeddedTarryBroker;
import io.tarry.embedded.PendingRecord;
import io.tarry.embedded.spring.EmbeddedTarry;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.config.TopicBuilder;
import org.springframework.kafka.core.KafkaAdmin;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.support.KafkaHeaders;

@EmbeddedTarry(settings = "auto.create.topics.enable = false")
@SpringBootTest(
        classes = RetryIT.Application.class,
        properties = {
            "spring.kafka.consumer.fetch-max-wait=50ms",
            "tarry.retry.enabled=true",
            "tarry.retry.attempts=3",
            "tarry.retry.delay=10m",
            "tarry.retry.jitter=0",
            "tarry.retry.not-retryable=java.lang.UnsupportedOperationException"
        })
@SuppressWarnings("FutureReturnValueIgnored") // A send that fails shows as a record that is missing.
class RetryIT {
    private static final String RETRIES = "retry.billing.orders";

    record Seen(String value, int attempt, String id, Instant due) {}

    record Invoice(int number) {}

    @Autowired
    private Application application;

    @Autowired
    private TarryTemplate tarry;

    @Autowired
    private KafkaTemplate<String, String> kafka;

    @Autowired
    private EmbeddedTarryBroker broker;

    @Autowired
    private Clock clock;

    @BeforeEach
    void forgetDeliveries() {
        List.of(application.billed, application.audited, application.dead, application.batched)
                .forEach(Deliveries::clear);
    }

    @Test
    void failedRecordBacksOffBlocksNothingAndEndsAsADeadLetter() throws InterruptedException {
        Instant due = clock.instant().plus(ofHours(1));
        tarry.send("orders", "fail", Schedule.at(due).withId("17").withTag("user"))
                .join();
        broker.advance(ofHours(1));

        assertThat(application.billed.next()).isEqualTo(new Seen("fail", 1, "17", due));
        kafka.send("orders", "17", "next");
        assertThat(application.billed.next()).isEqualTo(new Seen("next", 1, null, null));
        skipBackOff(ofMinutes(10));
        assertThat(application.billed.next()).isEqualTo(new Seen("fail", 2, "17", due));
        skipBackOff(ofMinutes(20));
        assertThat(application.billed.next()).isEqualTo(new Seen("fail", 3, "17", due));

        ConsumerRecord<String, String> letter = application.dead.next();
        assertThat(letter.key() + "=" + letter.value()).isEqualTo("17=fail");
        assertThat(DelayedRecords.id(letter)).contains("17");
        assertThat(DelayedRecords.tags(letter)).containsExactly("user");
        assertThat(DelayedRecords.dueTime(letter)).contains(due);
        assertThat(text(letter, KafkaHeaders.DLT_ORIGINAL_TOPIC)).isEqualTo("orders");
        assertThat(text(letter, KafkaHeaders.DLT_ORIGINAL_CONSUMER_GROUP)).isEqualTo("billing");
        assertThat(text(letter, KafkaHeaders.DLT_EXCEPTION_CAUSE_FQCN))
                .isEqualTo(IllegalStateException.class.getName());
        assertThat(text(letter, KafkaHeaders.DLT_EXCEPTION_MESSAGE)).contains("attempt 3");
        assertThat(broker.pending(RETRIES)).isEmpty();

        kafka.send("orders", "17", "last");
        ConsumerRecord<String, String> first = application.audited.next();
        assertThat(ByteBuffer.wrap(letter.headers()
                                .lastHeader(KafkaHeaders.DLT_ORIGINAL_OFFSET)
                                .value())
                        .getLong())
                .isEqualTo(first.offset());
        assertThat(List.of(
                        first.value(),
                        application.audited.next().value(),
                        application.audited.next().value()))
                .as("what another group sees")
                .containsExactly("fail", "next", "last");
    }

    @Test
    void deadLetterThatIsSentBackStartsAfresh() throws InterruptedException {
        kafka.send("orders", "fail, then fatal");
        assertThat(application.billed.next().attempt()).isOne();
        skipBackOff(ofMinutes(10));
        assertThat(application.billed.next()).isEqualTo(new Seen("fail, then fatal", 2, null, null));
        ConsumerRecord<String, String> letter = application.dead.next();

        kafka.send(new ProducerRecord<>("orders", null, letter.key(), letter.value(), letter.headers()));

        assertThat(application.billed.next().attempt()).isOne();
        awaitPending(broker, RETRIES, 1);
    }

    @Test
    void cancelStopsTheRetriesOfItsIdOrTagAndNoOthers() {
        tarry.send("orders", "fail by id", Schedule.after(Duration.ZERO).withId("x".repeat(256)));
        tarry.send(
                "orders",
                "fail by tag",
                Schedule.after(Duration.ZERO).withId("1").withTag("user"));
        tarry.send("orders", "fail and stay", Schedule.after(Duration.ZERO).withId("user"));
        awaitPending(broker, RETRIES, 3);

        tarry.cancel("orders", "x".repeat(256)).join();
        tarry.cancelTag("orders", "user").join();

        assertThat(broker.pending(RETRIES)).extracting(PendingRecord::value).containsExactly("fail and stay");
    }

    @Test
    void eachFailedOccurrenceIsRetriedAndTheSeriesGoesOn() {
        tarry.repeat("orders", "feed", "fail", ofMinutes(1)).join();

        broker.advance(ofMinutes(3));

        awaitPending(broker, RETRIES, 3);
        assertThat(broker.pending("orders")).singleElement().returns(true, PendingRecord::repeats);
    }

    @Test
    void retryHasTheBytesThatWereSentEvenIfTheDeserializerDropsSome() throws InterruptedException {
        String json = "{\"number\": 7, \"unknown\": true}";
        kafka.send("invoices", json);
        kafka.send("invoices", "not JSON");

        assertThat(awaitPending(broker, "retry.accounts.invoices", 1).get(0).value())
                .isEqualTo(json);
        assertThat(application.dead.next().value()).isEqualTo("not JSON");
    }

    @Test
    void recordOfTheLargestSizeStillBecomesADeadLetter() throws InterruptedException {
        String large = "fatal" + "x".repeat(1_048_400);
        kafka.send("orders", large).join();

        assertThat(application.dead.next().value()).hasSameSizeAs(large);
    }

    @Test
    void forgedHeadersKeepNoRecordFromItsRetry() {
        var record = new ProducerRecord<String, String>("orders", "fail");
        record.headers()
                .add("x-delayed-id", null)
                .add("x-delayed-tag", "\"\"".getBytes(UTF_8))
                .add("x-delayed-tag", new byte[300])
                .add("tarry-attempt", null);
        kafka.send(record);

        awaitPending(broker, RETRIES, 1);
    }

    @Test
    void batchListenerRetriesOnlyTheRecordThatItBlames() throws InterruptedException {
        List.of("a", "fail", "b").forEach(value -> kafka.send("batches", value));

        assertThat(List.of(application.batched.next(), application.batched.next()))
                .containsExactly("a", "b");
        assertThat(awaitPending(broker, "retry.bulk.batches", 1).get(0).value()).isEqualTo("fail");
    }

    @Test
    void thousandsOfFailuresInARowAreEachRetriedOnce() {
        for (int i = 0; i < 2000; i++) {
            kafka.send("orders", "fail " + i);
        }

        assertThat(awaitPending(broker, RETRIES, 2000))
                .extracting(PendingRecord::value)
                .doesNotHaveDuplicates();
    }

    @Test
    void retryTopicMatchesThePartitionsAndIsReadFromItsStartByAGroupThatSkipsOldRecords(
            @Autowired KafkaListenerEndpointRegistry listeners) throws InterruptedException {
        assertThat(kafka.partitionsFor(RETRIES)).hasSize(3);
        kafka.send("late", "old");
        kafka.send("retry.latest.late", "retry").join();

        listeners.getListenerContainer("latest").start();

        assertThat(application.batched.next()).isEqualTo("retry");
        kafka.send("late", "new");
        assertThat(application.batched.next()).isEqualTo("new");
    }

    private void skipBackOff(Duration expected) {
        Instant due = awaitPending(broker, RETRIES, 1).get(0).due();
        assertThat(Duration.between(clock.instant(), due)).isBetween(expected.minusMinutes(1), expected);
        broker.advance(expected);
    }

    private static String text(ConsumerRecord<?, ?> record, String header) {
        return new String(record.headers().lastHeader(header).value(), UTF_8);
    }

    @Configuration
    @EnableAutoConfiguration
    static class Application {
        final Deliveries<Seen> billed = new Deliveries<>();
        final Deliveries<ConsumerRecord<String, String>> audited = new Deliveries<>();
        final Deliveries<ConsumerRecord<String, String>> dead = new Deliveries<>();
        final Deliveries<String> batched = new Deliveries<>();

        @Bean
        KafkaAdmin.NewTopics topics() {
            return new KafkaAdmin.NewTopics(
                    TopicBuilder.name("orders").partitions(3).build(),
                    topic("invoices"),
                    topic("batches"),
                    topic("late"));
        }

        private static NewTopic topic(String name) {
            return TopicBuilder.name(name).build();
        }

        @KafkaListener(topics = "orders", groupId = "billing")
        void bill(String value, @Attempt int attempt, @DelayId String id, @DueTime Instant due) {
            billed.add(new Seen(value, attempt, id, due));
            if (value.startsWith("fatal") || (value.endsWith("fatal") && attempt == 2)) {
                throw new UnsupportedOperationException();
            }
            if (value.startsWith("fail")) {
                throw new IllegalStateException("attempt " + attempt);
            }
        }

        @KafkaListener(topics = "orders", groupId = "audit")
        void audit(ConsumerRecord<String, String> record) {
            audited.add(record);
        }

        @KafkaListener(
                topics = "invoices",
                groupId = "accounts",
                properties = {
                    "value.deserializer=org.springframework.kafka.support.serializer.ErrorHandlingDeserializer",
                    "spring.deserializer.value.delegate.class=org.springframework.kafka.support.serializer.JsonDeserializer",
                    "spring.json.value.default.type=io.tarry.spring.RetryIT$Invoice"
                })
        void account(Invoice invoice) {
            throw new IllegalStateException("invoice " + invoice.number());
        }

        @KafkaListener(topics = "batches", groupId = "bulk", batch = "true")
        void bulk(List<ConsumerRecord<String, String>> records) {
            for (ConsumerRecord<String, String> record : records) {
                if (record.value().equals("fail")) {
                    throw new BatchListenerFailedException("failed", record);
                }
                batched.add(record.value());
            }
        }

        @KafkaListener(id = "latest", topics = "late", autoStartup = "false", properties = "auto.offset.reset=latest")
        void late(String value) {
            batched.add(value);
        }

        @KafkaListener(
                topics = {"orders-dlt", "invoices-dlt"},
                groupId = "operator")
        void dead(ConsumerRecord<String, String> letter) {
            dead.add(letter);
        }
    }
}
