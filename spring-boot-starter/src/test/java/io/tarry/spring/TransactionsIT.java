package io.tarry.spring;

import static io.tarry.spring.Deliveries.awaitPending;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tarry.embedded.EmbeddedTarryBroker;
import io.tarry.embedded.PendingRecord;
import io.tarry.embedded.spring.EmbeddedTarry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;

@EmbeddedTarry
@SpringBootTest(
        classes = TransactionsIT.Application.class,
        properties = {
            "spring.kafka.consumer.fetch-max-wait=50ms",
            "spring.kafka.consumer.isolation-level=read-committed",
            "spring.kafka.producer.transaction-id-prefix=shop-",
            "tarry.inbox=only-in-production",
            "tarry.retry.enabled=true",
            "tarry.retry.attempts=2",
            "tarry.retry.delay=10m"
        })
class TransactionsIT {
    @Autowired
    private Application application;

    @Autowired
    private TarryTemplate tarry;

    @Autowired
    private KafkaTemplate<String, String> kafka;

    @Autowired
    private EmbeddedTarryBroker broker;

    @Test
    void templateJoinsARunningTransactionAndOtherwiseHasItsOwn() {
        tarry.schedule("timeouts", "kept", "v", ofHours(1)).join();

        assertThatThrownBy(() -> kafka.executeInTransaction(transaction -> {
                    tarry.schedule("timeouts", "aborted", "v", ofHours(1)).join();
                    tarry.cancel("timeouts", "kept").join();
                    tarry.cancelTag("timeouts", "tag").join();
                    throw new IllegalStateException("abort");
                }))
                .hasMessage("abort");

        assertThat(broker.pending("timeouts")).extracting(PendingRecord::id).containsExactly("kept");
        tarry.cancel("timeouts", "kept").join();
        assertThat(broker.pending("timeouts")).isEmpty();
    }

    @Test
    void failedAttemptLeavesOnlyItsRetryAndItsOffset() throws Exception {
        long offset = kafka.executeInTransaction(transaction -> transaction.send("orders", "once"))
                .join()
                .getRecordMetadata()
                .offset();

        awaitPending(broker, "retry.billing.orders", 1);
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()))) {
            assertThat(admin.listConsumerGroupOffsets("billing")
                            .partitionsToOffsetAndMetadata()
                            .get()
                            .get(new TopicPartition("orders", 0))
                            .offset())
                    .as("the offset, as soon as the retry is pending")
                    .isGreaterThan(offset);
            assertThat(admin.listTransactions().all().get())
                    .extracting(TransactionListing::transactionalId)
                    .anyMatch(id -> id.startsWith("shop-retry-"));
        }
        assertThat(broker.pending("timeouts")).isEmpty();

        broker.advance(ofHours(1));

        assertThat(awaitPending(broker, "timeouts", 1).get(0).id()).isEqualTo("once, attempt 2");
    }

    @Test
    void recordsBehindAFailedOneAreEachHandledOnceAndTheLastAttemptLeavesADeadLetter() throws InterruptedException {
        kafka.executeInTransaction(transaction -> List.of("a", "always", "b").stream()
                .map(value -> transaction.send("orders", value))
                .toList());

        assertThat(awaitPending(broker, "timeouts", 2))
                .extracting(PendingRecord::id)
                .containsExactly("a, attempt 1", "b, attempt 1");
        broker.advance(ofHours(1));

        assertThat(application.dead.next()).isEqualTo("always");
        assertThat(broker.pending("timeouts")).hasSize(2);
    }

    @Test
    void batchThatFailsIsRetriedWhole() {
        kafka.executeInTransaction(transaction -> List.of("a", "b").stream()
                .map(value -> transaction.send("batches", value))
                .toList());

        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(broker.pending("retry.bulk.batches"))
                        .extracting(PendingRecord::value)
                        .containsExactlyInAnyOrder("a", "b"));
    }

    @Configuration
    @EnableAutoConfiguration
    static class Application {
        final Deliveries<String> dead = new Deliveries<>();

        @Autowired
        private TarryTemplate tarry;

        @KafkaListener(topics = "orders", groupId = "billing")
        void bill(String value, @Attempt int attempt) {
            tarry.schedule("timeouts", value + ", attempt " + attempt, value, Duration.ofDays(1))
                    .join();
            if (value.equals("always") || (value.equals("once") && attempt == 1)) {
                throw new IllegalStateException(value);
            }
        }

        @KafkaListener(topics = "batches", groupId = "bulk", batch = "true")
        void bulk(List<String> values) {
            throw new IllegalStateException(values.toString());
        }

        @KafkaListener(topics = "orders-dlt", groupId = "operator")
        void dead(String value) {
            dead.add(value);
        }
    }
}
