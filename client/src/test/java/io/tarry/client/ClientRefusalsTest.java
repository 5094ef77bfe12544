package io.tarry.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ClientRefusalsTest {
    private static final Schedule SOON = Schedule.after(Duration.ofSeconds(1));
    private static final ProducerRecord<String, String> RECORD = new ProducerRecord<>("orders", "17", "close");

    static Stream<Arguments> mistakes() {
        var forged = new ConsumerRecord<>("orders", 0, 7, "key", "value");
        forged.headers().add("x-delayed-until", "soon".getBytes(UTF_8));
        return Stream.of(
                mistake("before 1973", () -> Schedule.at(Instant.ofEpochMilli(1_798_200_000))),
                mistake("at least 100 ms", () -> Schedule.every(Duration.ofMillis(99))),
                mistake("has no name", () -> Schedule.cron("@daily", ZoneOffset.ofHoursMinutes(5, 30))),
                mistake("1 to 256 bytes", () -> SOON.withId("é".repeat(129))),
                mistake("not be blank", () -> Cancel.tag(" ")),
                mistake(
                        "at most 8 tags",
                        () -> IntStream.range(0, 9)
                                .mapToObj(Integer::toString)
                                .reduce(SOON, Schedule::withTag, (a, b) -> b)),
                mistake("above zero", () -> SOON.spreadOver(Duration.ZERO)),
                mistake("only to a series", () -> SOON.until(Instant.MAX)),
                mistake("needs an id", () -> Schedule.every(Duration.ofDays(1)).applyTo(RECORD)),
                mistake("needs an id", () -> SOON.ifAbsent().applyTo(RECORD)),
                mistake(
                        "Leave out the partition 3",
                        () -> RelayInbox.DEFAULT.address(new ProducerRecord<>("orders", 3, "17", "close"))),
                mistake("not the inbox", () -> RelayInbox.DEFAULT.address(RelayInbox.DEFAULT.address(RECORD))),
                mistake("orders-0 at offset 7", () -> DelayedRecords.dueTime(forged)));
    }

    private static Arguments mistake(String message, Supplier<?> call) {
        return arguments(message, call);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("mistakes")
    void mistakeIsNamedBeforeAnythingIsSent(String message, Supplier<?> call) {
        assertThatThrownBy(call::get).hasMessageContaining(message);
    }

    @Test
    void inboxKeepsTheTargetWhicheverHelperComesFirst() {
        for (var record : Stream.of(
                        RelayInbox.DEFAULT.address(SOON.applyTo(RECORD)),
                        SOON.applyTo(RelayInbox.DEFAULT.address(RECORD)))
                .toList()) {
            assertThat(record.topic()).isEqualTo("tarry-inbox");
            assertThat(record.headers())
                    .extracting(header -> header.key() + "=" + DelayedRecords.text(header))
                    .containsExactlyInAnyOrder("x-delay=1000ms", "x-deliver-to=orders");
        }
        assertThat(RECORD.headers()).isEmpty();
    }
}
