package io.tarry.scheduler.header;

import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.store.record.Batch;
import io.tarry.store.record.RecordCursor;
import io.tarry.store.testing.ManualClock;
import io.tarry.store.testing.Message;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.InvalidRecordException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The grammar of the delay headers. The time is 2027-01-01T00:00:00Z. */
class DelayHeadersTest {
    private static final long NOW_MS = ManualClock.START_MS;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1500          | 1500
            +1500         | 1500
            250ms         | 250
            30s           | 30000
            30S           | 30000
            1.5h          | 5400000
            .5s           | 500
            1h30m         | 5400000
            '1h 30 m'     | 5400000
            '  30s '      | 30000
            "30s"         | 30000
            ' " 1500 " '  | 1500
            7d            | 604800000
            PT30S         | 30000
            pt1m0.5s      | 60500
            P1DT1H        | 90000000
            1ns           | 1
            1001us        | 2
            1001µs        | 2
            1001μs        | 2
            1.0001s       | 1001
            2147483649    | 2147483649
            4294967297    | 4294967297
            3653d         | 315619200000
            0             | 0
            0s            | 0
            -5            | 0
            -1h30m        | 0
            PT-5S         | 0
            """)
    void delay(String value, long delayMs) {
        assertThat(delaysMs(with("x-delay", value))).containsExactly(delayMs);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1798761605000                           | 5000
            "1798761605000"                         | 5000
            2027-01-01T00:00:05Z                    | 5000
            2027-01-01t00:00:05z                    | 5000
            2027-01-01T00:01Z                       | 60000
            2027-01-01 01:00:05+01:00               | 5000
            2027-01-01 01:00:05 +0100               | 5000
            2026-12-31T19:00:05-05:00               | 5000
            2027-01-01T01:00:05+01:00[Europe/Paris] | 5000
            2027-01-01T00:00:05.000001Z             | 5001
            2026-12-31T23:59:59Z                    | -1000
            """)
    void instant(String value, long delayMs) {
        assertThat(delaysMs(with("x-deliver-at", value))).containsExactly(delayMs);
    }

    @Test
    void levelsAreRocketMqsAndEndAtBothSides() {
        Message[] levels = IntStream.rangeClosed(-1, 19)
                .mapToObj(level -> with("x-delay-level", "" + level))
                .toArray(Message[]::new);

        assertThat(delaysMs(levels))
                .extracting(ms -> ms.intValue() / 1000)
                .containsExactly(
                        0, 0, 1, 5, 10, 30, 60, 120, 180, 240, 300, 360, 420, 480, 540, 600, 1200, 1800, 3600, 7200,
                        7200);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            x-delay       |                       | is empty
            x-delay       | ''                    | is empty
            x-delay       | ' '                   | is not a duration
            x-delay       | soon                  | is not a duration
            x-delay       | 1h30                  | is not a duration
            x-delay       | 1,5s                  | is not a duration
            x-delay       | 1e3                   | has a unit other than
            x-delay       | 2w                    | has a unit other than
            x-delay       | P1M                   | is not a duration in days
            x-delay       | 1800.0                | is a fraction with no unit
            x-delay       | 3654d                 | delay.max.ms
            x-delay       | 9223372036854775807   | delay.max.ms
            x-delay       | 9223372036854775808   | is too large
            x-delay       | 18446744073709551617  | is too large
            x-delay       | 99999999999999999999d | is too large
            x-deliver-at  | 1798761605            | is before 1973
            x-deliver-at  | 0                     | is before 1973
            x-deliver-at  | -1                    | is before 1973
            x-deliver-at  | 0001-01-01T00:00:00Z  | is before 1973
            x-deliver-at  | 1798761605.5          | is a fraction with no unit
            x-deliver-at  | 1798761605000000      | delay.max.ms
            x-deliver-at  | 2027-01-05T09:00:00   | has no time zone
            x-deliver-at  | 2027-01-05            | is not a time
            x-deliver-at  | 2027-02-30T09:00:00Z  | is not a real date
            x-deliver-at  | 30s                   | is not a time
            x-delay-level | 5s                    | is not a whole number
            x-delay-level | 1.0                   | is a fraction
            """)
    void valueThatCouldBeMisreadIsRefusedWithTheAcceptedForms(String name, String value, String reason) {
        assertRefused(with(name, value), "Header " + name, String.valueOf(value), reason, "Give ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"x-delay-seconds", "X-Delay-Ms", "x-deliver-after", "x-delay-"})
    void typoIsRefused(String name) {
        assertRefused(with(name, "5"), name, "is not a delay header");
    }

    @ParameterizedTest
    @ValueSource(strings = {"x-delivery-count", "x-delayed-type", "x-delayed-until", "x-delays", "x-del", "delay", ""})
    void similarNameIsAPlainHeader(String name) {
        assertThat(delaysMs(with(name, "5"))).containsExactly((Long) null);
    }

    @Test
    void twoKindsOfTimeAreRefused() {
        assertRefused(
                with("x-delay", "1s").withHeader("x-delay-level", "1"), "x-delay-level", "conflicts with x-delay");
    }

    @Test
    void lastOfARepeatedNameCountsInAnyLetterCase() {
        assertThat(delaysMs(with("x-delay", "nonsense").withHeader("X-Delay", "2s")))
                .containsExactly(2_000L);
    }

    @Test
    void eightBytesThatStartWithZeroAreABigEndianLong() {
        assertThat(delaysMs(
                        message("v")
                                .withBinaryHeader(
                                        "x-delay",
                                        ByteBuffer.allocate(8).putLong(1_500).array()),
                        message("v")
                                .withBinaryHeader(
                                        "x-deliver-at",
                                        ByteBuffer.allocate(8)
                                                .putLong(NOW_MS + 7)
                                                .array()),
                        with("x-delay", "10000000")))
                .containsExactly(1_500L, 7L, 10_000_000L);
    }

    @Test
    void eachRecordOfABatchGetsItsOwnTime() {
        assertThat(delaysMs(
                        with("x-delay", "+2"),
                        with("x-delay", "+2"),
                        with("x-delay-level", "+2"),
                        message("v"),
                        with("x-delay", "2s"),
                        with("x-delay", "2m")))
                .containsExactly(2L, 2L, 5_000L, null, 2_000L, 120_000L);
    }

    @Test
    void refusalShowsAHostileValueShortAndOnOneLine() {
        assertThatThrownBy(() -> delaysMs(with("x-delay", "\n\033[2J" + "9".repeat(100_000))))
                .message()
                .doesNotContain("\n", "\033")
                .hasSizeLessThan(300);
    }

    private static void assertRefused(Message message, String... parts) {
        assertThatThrownBy(() -> delaysMs(message))
                .isInstanceOf(InvalidRecordException.class)
                .hasMessageContainingAll(parts);
    }

    private static Message with(String name, String value) {
        return message("v").withHeader(name, value);
    }

    /** For each record of a batch, how far off it is due, or null if it carries no time. */
    private static List<Long> delaysMs(Message... messages) {
        var headers = new DelayHeaders(DelayRules.defaults(), 0, NOW_MS);
        var delays = new ArrayList<Long>();
        for (var record = new RecordCursor(batch(messages).encode().position(Batch.HEADER_BYTES)); record.next(); ) {
            delays.add(headers.read(record) ? Long.valueOf(headers.dueMs() - NOW_MS) : null);
        }
        return delays;
    }
}
