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
import java.util.HexFormat;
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
            30 minutes    | 1800000
            30 Mins       | 1800000
            30M           | 1800000
            1 day         | 86400000
            1.5 hours     | 5400000
            1800.0 seconds | 1800000
            250 milliseconds | 250
            1001 microseconds | 2
            2w            | 1209600000
            2 weeks       | 1209600000
            P2W           | 1209600000
            P1W1DT1S      | 691201000
            PT 30 S       | 30000
            1h30m0s       | 5400000
            1 hour and 30 minutes | 5400000
            1 day, 2 hours, and 3 seconds | 93603000
            30\u00a0min  | 1800000
            -(1h 30m)     | 0
            0:30:00       | 1800000
            00:30:00      | 1800000
            0:00:01.000001 | 1001
            100:00:00     | 360000000
            3 days, 0:00:00 | 259200000
            1 day, 2:03:04.500000 | 93784500
            0 days 00:30:00 | 1800000
            3.00:00:00    | 259200000
            1.02:03:04.5000000 | 93784500
            -1 day, 23:59:55 | 0
            -1 days +25:00:00 | 3600000
            1 day -01:00:00 | 82800000
            -00:00:05     | 0
            -1.00:00:05   | 0
            1800.000000000 | 1800000
            0.000000001   | 1
            -5.000000000  | 0
            315601010000  | 315601010000
            202813010900  | 202813010900
            202801010900ms | 202801010900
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
            1798761605000.0                         | 5000
            1798761605000.0002                      | 5001
            1798761605.250000000                    | 5250
            1798761605.000000001                    | 5001
            100000000000                            | -1698761600000
            1976-06-05T05:36:50.900Z                | -1595960589100
            2027-01-01 00:00:05+00                  | 5000
            2027-01-01T00:00:05,5+00:00             | 5500
            2027-01-01 0:00:05.0 +00:00:00          | 5000
            20270101T000005Z                        | 5000
            2027/01/01 09:00:05 +0900               | 5000
            2027-01-01 00:00:05 UTC                 | 5000
            2027-01-01 00:00:05 gmt                 | 5000
            2027-01-01 02:00:05 UTC+2               | 5000
            2027-01-01 00:00:05 +0000 UTC           | 5000
            2027-01-01 04:00:05 +0400 +04           | 5000
            2027-01-01 01:00:05.000000001 +0100 CET m=+5.000012345 | 5001
            2027-01-01 01:00:05+01:00 CET Europe/Paris | 5000
            2027-01-01 1:00:05 PM +13:00            | 5000
            2027-01-01 12:00:05\u202fAM UTC         | 5000
            Fri, 01 Jan 2027 00:00:05 GMT           | 5000
            Fri, 1 Jan 2027 01:00:05 +0100 (CET)    | 5000
            1 Jan 2027 00:01 -0000                  | 60000
            1 Jan 2027 00:01 UT                     | 60000
            Fri, 01 Jan 2027 01:00:05.000000000 CET +01:00 | 5000
            Fri Jan 01 2027 00:00:05 GMT+0000 (Coordinated Universal Time) | 5000
            Thu Dec 31 2026 18:00:05 GMT-0600 (hora estándar central (México)) | 5000
            Fri Jan 01 2027 01:00:05 GMT+0100 (மத்திய ஐரோப்பிய நிலையான நேரம் மத்திய ஐரோப்பிய) | 5000
            'Fri Jan  1 00:00:05 UTC 2027'          | 5000
            Fri Jan 01 05:30:05 GMT+05:30 2027      | 5000
            Fri Jan 1 01:00:05 2027 +0100           | 5000
            Friday, January 1, 2027 at 12:00:05 AM UTC | 5000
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
            x-delay       | 5 parsecs             | has a unit other than
            x-delay       | 1 month               | is in months or years
            x-delay       | 2y                    | is in months or years
            x-delay       | P1M                   | is not a duration in weeks, days
            x-delay       | P1Y                   | is not a duration in weeks, days
            x-delay       | PT3 0S                | is not a duration in weeks, days
            x-delay       | 1,500 ms              | is not a duration
            x-delay       | 1 500 ms              | is not a duration
            x-delay       | 1 hour and            | is not a duration
            x-delay       | 30:00                 | such as 0:30:00
            x-delay       | 0:90:00               | such as 0:30:00
            x-delay       | 1.5:00:00             | such as 0:30:00
            x-delay       | 1 mon 00:00:00        | such as 0:30:00
            x-delay       | 1800.00000000         | is a fraction with no unit
            x-delay       | 1800.0000000000       | is a fraction with no unit
            x-delay       | 202801010900          | belongs in x-deliver-at
            x-delay       | "202801010900"        | belongs in x-deliver-at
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
            x-deliver-at  | 1798761605.5          | is before 1973
            x-deliver-at  | 1800.000000000        | is before 1973
            x-deliver-at  | 99999999999           | is before 1973
            x-deliver-at  | Thu, 01 Jan 1970 00:00:00 GMT | is before 1973
            x-deliver-at  | 0001-01-01 00:00:00 +0000 UTC | is before 1973
            x-deliver-at  | 202801010900          | looks like a date and time
            x-deliver-at  | "202801010900"        | looks like a date and time
            x-deliver-at  | 202801010900.0        | looks like a date and time
            x-deliver-at  | 999912312359          | looks like a date and time
            x-deliver-at  | 280131090000          | looks like a date and time
            x-deliver-at  | 251220280900          | looks like a date and time
            x-deliver-at  | 122520280900          | looks like a date and time
            x-deliver-at  | 20280101              | is before 1973
            x-deliver-at  | 20280101090000        | delay.max.ms
            x-deliver-at  | 1.79876e+12           | is not a time
            x-deliver-at  | 2027-01-05 09:00:00 CET | without its offset
            x-deliver-at  | Tue Jan 5 09:00:00 IST 2027 | without its offset
            x-deliver-at  | Tue, 5 Jan 2027 09:00:00 EST | without its offset
            x-deliver-at  | 2027-01-05 09:00 Europe/Paris | without its offset
            x-deliver-at  | 2027-01-05 09:00:00 PM | has no time zone
            x-deliver-at  | 2027-01-05 09:00 EST+5 | does not end in an offset
            x-deliver-at  | 2027-01-05 09:00 +01:00 PM | does not end in an offset
            x-deliver-at  | 2027-01-05 09:00 +0100 +02 | two offsets
            x-deliver-at  | 01/05/2027 09:00:00 +00:00 | order of day and month
            x-deliver-at  | 05 Jan 27 09:00 +0100 | is not a time
            x-deliver-at  | Mon, 5 Jan 2027 09:00:00 GMT | is not a real date
            x-deliver-at  | 2027-01-05 13:00 PM UTC | is not a real date
            x-deliver-at  | 2027-01-05T09:00.5Z   | is not a real date
            x-deliver-at  | +999999999-01-05T09:00Z | is not a real date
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

    @ParameterizedTest
    @ValueSource(longs = {-1, -5, -86_400_000, -63_900_000_000_000L, Long.MIN_VALUE})
    void negativeBigEndianLongIsADelayBelowZeroButNoInstant(long number) {
        byte[] bytes = ByteBuffer.allocate(8).putLong(number).array();

        assertThat(delaysMs(
                        message("v").withBinaryHeader("x-delay", bytes),
                        message("v").withBinaryHeader("x-delay-level", bytes)))
                .containsExactly(0L, 0L);
        assertRefused(message("v").withBinaryHeader("x-deliver-at", bytes), "is before 1973");
    }

    /** These are 5000 and 65535 as little-endian longs, and "30s" in UTF-16 of each byte order. */
    @ParameterizedTest
    @ValueSource(strings = {"8813000000000000", "ffff000000000000", "fffe330030007300", "feff003300300073"})
    void otherEightBytesThatStartWithAOneBitAreNotDeliveredAtOnce(String hex) {
        assertRefused(message("v").withBinaryHeader("x-delay", HexFormat.of().parseHex(hex)), "is not a duration");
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
        var headers = new DelayHeaders(new DelayContext(DelayRules.defaults(), 0, NOW_MS, true));
        var delays = new ArrayList<Long>();
        for (var record = new RecordCursor(batch(messages).encode().position(Batch.HEADER_BYTES)); record.next(); ) {
            delays.add(headers.read(record) ? Long.valueOf(headers.dueMs() - NOW_MS) : null);
        }
        return delays;
    }
}
