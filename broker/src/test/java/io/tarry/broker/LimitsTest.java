package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.access.QuotaEntity;
import io.tarry.broker.access.Quotas;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.testing.TestBatch;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LimitsTest {
    private final TestBroker broker = new TestBroker(1, TestBroker.SEGMENT_BYTES);

    @AfterEach
    void close() {
        broker.close();
    }

    @Test
    void topicAtItsPendingLimitRefusesTimersUntilSomeEnd() {
        broker.set("delay.max.pending.per.topic", 2).start();
        broker.createTopic("full");
        broker.createTopic("other");
        TestBatch stored = batch(delayed("1", "1m"), delayed("2", "1h").withHeader("x-delay-id", "2"))
                .from(broker.newProducerId(), 0, 0);
        broker.produce("full", stored);
        broker.kill().start().settle();

        assertThatThrownBy(() -> broker.produce("full", delayed("3", "1m")))
                .isInstanceOf(PolicyViolationException.class)
                .hasMessageContaining("delay.max.pending.per.topic");
        broker.produce("full", stored);
        broker.produce("full", message("at once"));
        broker.produce("other", delayed("elsewhere", "1m"));
        broker.produce("full", message("").withHeader("x-delay-cancel", "2"));
        broker.produce("full", delayed("4", "1m"));

        broker.advance(Duration.ofHours(2));
        assertThat(broker.values("full")).containsExactly("at once", "1", "4");
    }

    @Test
    void producerBeyondTheLimitIsRefusedUntilAnotherIsForgotten() {
        broker.set("max.producer.ids", 2)
                .set("producer.id.expiration.ms", 60_000)
                .start();
        broker.createTopic("orders");
        broker.produce("orders", batch(message("first")).from(1, 0, 0));
        broker.produce("orders", batch(message("second")).from(2, 0, 0));
        broker.restart();
        TestBatch third = batch(message("third")).from(3, 0, 0);

        assertThatThrownBy(() -> broker.produce("orders", third))
                .isInstanceOf(PolicyViolationException.class)
                .hasMessageContaining("max.producer.ids");
        broker.produce("orders", batch(message("first again")).from(1, 0, 1));
        broker.advance(Duration.ofMinutes(2));
        broker.produce("orders", third);

        assertThat(broker.values("orders")).containsExactly("first", "second", "first again", "third");
    }

    @Test
    void mostSpecificQuotaCountsAndADefaultGivesEachNameItsOwn() {
        Quotas quotas =
                broker.set("quota.window.num", 2).start().broker().access().quotas();
        setQuota(Map.of("client-id", Optional.empty()), 1);
        assertThat(quotas.charge(Quotas.PRODUCE, "ann", "app", 3)).isEqualTo(2000);
        assertThat(quotas.charge(Quotas.PRODUCE, "bob", "app", 1))
                .as("shared by the client id")
                .isEqualTo(3000);
        assertThat(quotas.charge(Quotas.FETCH, "ann", "app", 1000)).isZero();

        setQuota(Map.of("user", Optional.empty()), 10);
        setQuota(Map.of("user", Optional.of("bob"), "client-id", Optional.of("app")), 100);
        assertThat(quotas.charge(Quotas.PRODUCE, "ann", "app", 30)).isEqualTo(2000);
        assertThat(quotas.charge(Quotas.PRODUCE, "bob", "app", 150)).isEqualTo(500);
        assertThat(quotas.charge(Quotas.PRODUCE, "bob", "tool", 10)).isZero();

        broker.advance(Duration.ofSeconds(1));
        assertThat(quotas.charge(Quotas.PRODUCE, "ann", "tool", 0)).isEqualTo(1000);
    }

    private void setQuota(Map<String, Optional<String>> entity, double rate) {
        broker.await(broker.broker()
                .access()
                .quotas()
                .alter(new QuotaEntity(entity), Map.of(Quotas.PRODUCE, OptionalDouble.of(rate)), false));
    }
}
