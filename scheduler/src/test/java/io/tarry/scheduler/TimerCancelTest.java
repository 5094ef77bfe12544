package io.tarry.scheduler;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.scheduler.admin.TimerStats;
import io.tarry.scheduler.testing.TestScheduler;
import io.tarry.store.testing.Message;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimerCancelTest {
    private static final Duration HOUR = Duration.ofHours(1);

    @AutoClose
    private final TestScheduler scheduler = TestScheduler.started();

    @Test
    void idSpansItsTopicsPartitionsAndNoOtherTopic() {
        scheduler.produce("t", named("dropped", "1h", "a"), named("kept", "1h", "b"));
        scheduler.produce("other", named("elsewhere", "1h", "a"));

        scheduler.produce("t", 1, cancel("a"));
        scheduler.advance(HOUR);

        assertThat(scheduler.records("t"))
                .singleElement()
                .satisfies(record -> assertThat(record.header("x-delayed-id")).isEqualTo("b"));
        assertThat(scheduler.values("other")).containsExactly("elsewhere");
        assertThat(scheduler.records("t", 1)).isEmpty();
    }

    @Test
    void cancelThatComesBeforeItsRecordOrAfterTheReleaseIsOnlyCounted() {
        scheduler.produce("t", cancel("a"), named("v", "1s", "a"));
        scheduler.advance(HOUR);
        scheduler.produce("t", cancel("a"));

        assertThat(scheduler.values("t")).containsExactly("v");
        assertThat(scheduler.stats())
                .extracting(TimerStats::released, TimerStats::cancelled, TimerStats::missedCancels)
                .containsExactly(1L, 0L, 2L);
    }

    @Test
    void cancelThatIsAppendedAfterTheReleaseWasPlannedStillWins() {
        scheduler.produce("t", named("cancelled", "1s", "a"), named("kept", "1s", "b"));
        scheduler.clock().advance(Duration.ofSeconds(1));
        var acknowledged = scheduler.send("t", cancel("a"));

        scheduler.runner().runAlone("scheduler");
        scheduler.await(acknowledged);

        assertThat(scheduler.values("t")).containsExactly("kept");
    }

    @Test
    void textIdIsTheSameInSpacesAndQuotesAndABinaryOneStaysAsItIs() {
        byte[] binary = {' ', 0, 1, '"'};
        scheduler.produce(
                "t", named("text", "1h", " \"a b\" "), delayed("binary", "1h").withBinaryHeader("X-Delay-Id", binary));

        scheduler.produce("t", cancel("a b"));
        scheduler.advance(HOUR);

        assertThat(scheduler.records("t"))
                .extracting(record -> record.header("x-delayed-id"))
                .containsExactly(new String(binary, UTF_8));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            v | x-delay-id=a                   | no time
            v | x-delay-id=&x-delay=1s         | An id has 1 to 256
            v | x-delay-id=LONG&x-delay=1s     | has 257 bytes
            v | x-delay-cancel=a               | would be lost
              | x-delay-cancel=                | An id has 1 to 256
              | x-delay-cancel=a&x-delay=1s    | conflicts
              | x-delay-cancel=a&x-delay-id=a  | in x-delay-cancel alone
            """)
    void misuseIsRefusedWithTheReason(String value, String headers, String reason) {
        Message record = message(value);
        for (String header : headers.replace("LONG", "a".repeat(257)).split("&", -1)) {
            record = record.withHeader(
                    header.substring(0, header.indexOf('=')), header.substring(header.indexOf('=') + 1));
        }
        Message refused = record;

        assertThatThrownBy(() -> scheduler.produce("t", refused)).hasMessageContaining(reason);
    }

    private static Message named(String value, String delay, String id) {
        return delayed(value, delay).withHeader("x-delay-id", id);
    }

    private static Message cancel(String id) {
        return message(null).withHeader("x-delay-cancel", id);
    }
}
