package io.tarry.spring;

import static io.tarry.spring.Deliveries.awaitPending;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.client.Schedule;
import io.tarry.embedded.EmbeddedTarry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.annotation.KafkaListener;

/** An application that talks only to Kafka. A second broker on which delay headers do nothing stands in for that. */
class ThroughRelayIT {
    @Test
    void recordsCancelsAndRetriesGoThroughTheRelay() throws Exception {
        try (var kafka = EmbeddedTarry.start()) {
            try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.bootstrapServers()))) {
                admin.createTopics(List.of(
                                new NewTopic("tarry-inbox", 3, (short) 1).configs(Map.of("delay.enable", "false")),
                                new NewTopic("orders", 1, (short) 1)))
                        .all()
                        .get();
            }
            try (var relay = EmbeddedTarry.start(
                    Map.of("relay.bootstrap.servers", kafka.bootstrapServers(), "relay.topics", "orders|retry\\..*"))) {
                new ApplicationContextRunner()
                        .withUserConfiguration(Application.class)
                        .withPropertyValues(
                                "spring.kafka.bootstrap-servers=" + kafka.bootstrapServers(),
                                "spring.kafka.consumer.auto-offset-reset=earliest",
                                "spring.kafka.consumer.isolation-level=read-committed",
                                "tarry.inbox=tarry-inbox",
                                "tarry.retry.enabled=true",
                                "tarry.retry.delay=10ms",
                                "tarry.retry.multiplier=100000")
                        .run(context ->
                                use(context.getBean(TarryTemplate.class), context.getBean(Application.class), relay));
            }
        }
    }

    private static void use(TarryTemplate tarry, Application application, EmbeddedTarry relay)
            throws InterruptedException {
        for (int i = 0; i < 10; i++) {
            tarry.send(
                            "orders",
                            "later",
                            Schedule.after(ofHours(1)).withId("later-" + i).withTag("user"))
                    .join();
        }
        awaitPending(relay, "orders", 10);
        tarry.cancelTag("orders", "user").join();
        awaitPending(relay, "orders", 0);

        tarry.schedule("orders", "17", "close", Duration.ofMillis(10)).join();
        assertThat(List.of(application.seen.next(), application.seen.next()))
                .containsExactly("17 close 1", "17 close 2");
        awaitPending(relay, "retry.billing.orders", 1);
        tarry.cancel("orders", "17").join();
        awaitPending(relay, "retry.billing.orders", 0);
    }

    @Configuration
    @EnableAutoConfiguration
    static class Application {
        final Deliveries<String> seen = new Deliveries<>();

        @KafkaListener(topics = "orders", groupId = "billing")
        void bill(String value, @DelayId String id, @Attempt int attempt) {
            seen.add(id + " " + value + " " + attempt);
            throw new IllegalStateException(value);
        }
    }
}
