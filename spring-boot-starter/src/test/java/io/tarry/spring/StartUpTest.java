package io.tarry.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.spring.boot.TarryAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.messaging.handler.annotation.Header;

/** Mistakes that stop an application at its start. It has no Kafka clients here, as on Spring Boot 4 without their starter. */
class StartUpTest {
    private final ApplicationContextRunner application =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(TarryAutoConfiguration.class));

    @ParameterizedTest
    @CsvSource({
        "attempts=0, at least 1",
        "delay=0s, at least 1ms",
        "delay=2h, tarry.retry.max-delay",
        "multiplier=0.5, at least 1",
        "multiplier=NaN, at least 1",
        "jitter=20, from 0 to 1",
        "not-retryable=java.lang.String, no exception",
        "not-retryable=com.example.Missing, com.example.Missing",
        "dead-letter-suffix=/dead, such as -dlt",
        "max-attempts=3, tarry.retry.max-attempts",
        "enabled=yes, spring-boot-starter-kafka"
    })
    void wrongPropertyIsNamed(String property, String message) {
        application
                .withPropertyValues("tarry.retry." + property)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining(message));
    }

    @Test
    void retriesThatAreTurnedOffNeedNothing() {
        application
                .withPropertyValues("tarry.retry.enabled=off")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void templateNamesTheMissingDependency() {
        application
                .withBean(NeedsTemplate.class)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("spring-boot-starter-kafka"));
    }

    @Test
    void dueTimeAsANumberIsRefusedBecauseItWouldBeWrong() {
        application
                .withBean(NumberHeader.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("NumberHeader.listen", "Use @DueTime Instant"));
    }

    @Test
    void parameterOfTheWrongTypeIsNamed() {
        application
                .withBean(WrongType.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("WrongType.listen", "@DueTime must have the type Instant"));
    }

    record NeedsTemplate(TarryTemplate tarry) {}

    static class NumberHeader {
        @KafkaListener(topics = "orders")
        void listen(String value, @Header("x-delayed-until") long due) {}
    }

    static class WrongType {
        @KafkaListener(topics = "orders")
        void listen(String value, @DueTime long due) {}
    }
}
