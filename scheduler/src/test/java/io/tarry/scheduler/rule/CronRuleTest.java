package io.tarry.scheduler.rule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CronRuleTest {
    /** The expected times were worked out from the zones' published rules, without running any cron library. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # New York jumps from 02:00 to 03:00 on 14 March 2027, and goes back from 02:00 to 01:00 on 7 November.
            0 9 * * *       | America/New_York    | 2027-03-13T08:00-05:00 | 2027-03-13T09:00-05:00 2027-03-14T09:00-04:00
            30 2 * * *      | America/New_York    | 2027-03-13T03:00-05:00 | 2027-03-14T03:00-04:00 2027-03-15T02:30-04:00
            30 2 * * *      | America/New_York    | 2027-03-14T01:59:59-05:00 | 2027-03-14T03:00-04:00
            0,30 2,3 * * *  | America/New_York    | 2027-03-14T00:00-05:00 | 2027-03-14T03:00-04:00 2027-03-14T03:30-04:00 2027-03-15T02:00-04:00
            30 * * * *      | America/New_York    | 2027-03-14T01:00-05:00 | 2027-03-14T01:30-05:00 2027-03-14T03:30-04:00
            30 1 * * *      | America/New_York    | 2027-11-07T00:00-04:00 | 2027-11-07T01:30-04:00 2027-11-08T01:30-05:00
            30 1 * * *      | America/New_York    | 2027-11-07T01:10-05:00 | 2027-11-08T01:30-05:00
            0 1,2 * * *     | America/New_York    | 2027-11-07T00:00-04:00 | 2027-11-07T01:00-04:00 2027-11-07T02:00-05:00
            0 1,2 * * *     | America/New_York    | 2027-11-07T01:59:59-04:00 | 2027-11-07T02:00-05:00
            30 * * * *      | America/New_York    | 2027-11-07T01:00-04:00 | 2027-11-07T01:30-04:00 2027-11-07T01:30-05:00 2027-11-07T02:30-05:00
            @hourly         | America/New_York    | 2027-11-07T00:30-04:00 | 2027-11-07T01:00-04:00 2027-11-07T01:00-05:00 2027-11-07T02:00-05:00
            # Havana jumps from 00:00 to 01:00 on 10 March 2024, and goes back from 01:00 to 00:00 on 3 November.
            @daily          | America/Havana      | 2024-03-09T12:00-05:00 | 2024-03-10T01:00-04:00 2024-03-11T00:00-04:00
            @daily          | America/Havana      | 2024-11-02T12:00-04:00 | 2024-11-03T00:00-04:00 2024-11-04T00:00-05:00
            # Santiago goes back from 24:00 to 23:00 on Saturday 6 April 2024, and jumps from 24:00 to 01:00 on Saturday 7 September.
            30 23 * * SAT   | America/Santiago    | 2024-04-06T12:00-03:00 | 2024-04-06T23:30-03:00 2024-04-13T23:30-04:00
            0 0 * * SUN     | America/Santiago    | 2024-04-06T12:00-03:00 | 2024-04-07T00:00-04:00
            30 0 * * SUN    | America/Santiago    | 2024-09-07T12:00-04:00 | 2024-09-08T01:00-03:00 2024-09-15T00:30-03:00
            # Lord Howe Island goes back from 02:00 to 01:30 on 7 April 2024, and jumps from 02:00 to 02:30 on 6 October.
            45 1 * * *      | Australia/Lord_Howe | 2024-04-07T00:00+11:00 | 2024-04-07T01:45+11:00 2024-04-08T01:45+10:30
            45 * * * *      | Australia/Lord_Howe | 2024-04-07T01:00+11:00 | 2024-04-07T01:45+11:00 2024-04-07T01:45+10:30 2024-04-07T02:45+10:30
            15 2 * * *      | Australia/Lord_Howe | 2024-10-06T00:00+10:30 | 2024-10-06T02:30+11:00 2024-10-07T02:15+11:00
            15 * * * *      | Australia/Lord_Howe | 2024-10-06T01:00+10:30 | 2024-10-06T01:15+10:30 2024-10-06T03:15+11:00
            # Samoa left out 30 December 2011.
            0 9 * * *       | Pacific/Apia        | 2011-12-29T10:00-10:00 | 2011-12-31T00:00+14:00 2011-12-31T09:00+14:00
            """)
    void firesOnceForEachLocalTimeWhenTheClocksChange(String rule, String zone, String after, String expected) {
        assertFires(rule, ZoneId.of(zone), after, expected);
    }

    /** The 1st of January 2027 is a Friday. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 9 * * MON-FRI    | 2027-01-01T09:00Z 2027-01-04T09:00Z
            0  9 * * mon-fri   | 2027-01-01T09:00Z 2027-01-04T09:00Z
            0 0 13 * FRI       | 2027-01-08T00:00Z 2027-01-13T00:00Z 2027-01-15T00:00Z
            0 0 0 13 * FRI     | 2027-08-13T00:00Z 2028-10-13T00:00Z
            0 0 */2 * MON      | 2027-01-11T00:00Z 2027-01-25T00:00Z
            0 0 * * 0          | 2027-01-03T00:00Z 2027-01-10T00:00Z
            0 0 * * 7          | 2027-01-03T00:00Z 2027-01-10T00:00Z
            0 0 0 * * 7        | 2027-01-03T00:00Z 2027-01-10T00:00Z
            0 0 * * 6-7        | 2027-01-02T00:00Z 2027-01-03T00:00Z 2027-01-09T00:00Z
            0 0 * * SUN-MON    | 2027-01-03T00:00Z 2027-01-04T00:00Z 2027-01-10T00:00Z
            0 0 * * SAT-MON    | 2027-01-02T00:00Z 2027-01-03T00:00Z 2027-01-04T00:00Z 2027-01-09T00:00Z
            0 0 * * */3        | 2027-01-02T00:00Z 2027-01-03T00:00Z 2027-01-06T00:00Z
            0 0 0 * * */3      | 2027-01-03T00:00Z 2027-01-04T00:00Z 2027-01-07T00:00Z
            */20 * * * * ?     | 2027-01-01T00:00:20Z 2027-01-01T00:00:40Z 2027-01-01T00:01Z
            10-30/10 6 * * *   | 2027-01-01T06:10Z 2027-01-01T06:20Z 2027-01-01T06:30Z 2027-01-02T06:10Z
            0 0 31 * *         | 2027-01-31T00:00Z 2027-03-31T00:00Z
            0 0 29 FEB *       | 2028-02-29T00:00Z 2032-02-29T00:00Z
            0 0 0 29 2 MON     | 2044-02-29T00:00Z
            0 0 0 L * *        | 2027-01-31T00:00Z 2027-02-28T00:00Z
            0 0 0 L-2 * *      | 2027-01-29T00:00Z 2027-02-26T00:00Z
            0 0 0 LW * *       | 2027-01-29T00:00Z 2027-02-26T00:00Z 2027-03-31T00:00Z
            0 0 0 1W 5,8 *     | 2027-05-03T00:00Z 2027-08-02T00:00Z
            0 0 0 * * FRIL     | 2027-01-29T00:00Z 2027-02-26T00:00Z
            0 0 0 ? * SUN#2    | 2027-01-10T00:00Z 2027-02-14T00:00Z
            @WEEKLY            | 2027-01-03T00:00Z 2027-01-10T00:00Z
            @monthly           | 2027-02-01T00:00Z
            @annually          | 2028-01-01T00:00Z
            """)
    void readsUnixAndSpringRules(String rule, String expected) {
        assertFires(rule, ZoneOffset.UTC, "2027-01-01T00:00Z", expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "* * * *",
                "0 0 9 * * * 2027",
                "60 * * * *",
                "*/0 * * * *",
                "0 22-2 * * *",
                "0 9|10 * * *",
                "@reboot",
                "0 0 * * L",
                "0 0 3L * *",
                "0 0 * * 5#6",
                "0 0 L/2 * *",
                "0 0 * * MONDAY"
            })
    void refusesWhatIsNotARule(String rule) {
        assertThatThrownBy(() -> CronRule.parse(rule)).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void ruleForADateThatDoesNotExistNeverFires() {
        assertThat(CronRule.parse("0 0 30 2 *").nextAfter(0, ZoneOffset.UTC.getRules()))
                .isEqualTo(CronRule.NEVER);
    }

    @Test
    void agreesWithTheLibraryWhereNoClockChanges() {
        var random = new Random(1);
        var parser = new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.SPRING53));
        for (int i = 0; i < 500; i++) {
            String rule = String.join(
                    " ",
                    field(random, 0, 59),
                    field(random, 0, 59),
                    field(random, 0, 23),
                    field(random, 1, 28),
                    field(random, 1, 12),
                    "*");
            ZonedDateTime after = Instant.ofEpochSecond(1_800_000_000L + random.nextInt(100_000_000))
                    .atZone(ZoneOffset.UTC);

            assertThat(CronRule.parse(rule).nextAfter(after.toInstant().toEpochMilli(), ZoneOffset.UTC.getRules()))
                    .as("%s after %s", rule, after)
                    .isEqualTo(ExecutionTime.forCron(parser.parse(rule))
                            .nextExecution(after)
                            .orElseThrow()
                            .toInstant()
                            .toEpochMilli());
        }
    }

    private static String field(Random random, int min, int max) {
        int first = random.nextInt(min, max);
        int last = random.nextInt(first + 1, max + 1);
        return List.of("*", "" + first, first + "-" + last, first + "," + last).get(random.nextInt(4));
    }

    private static void assertFires(String rule, ZoneId zone, String after, String expected) {
        long timeMs = OffsetDateTime.parse(after).toInstant().toEpochMilli();
        for (String next : expected.split(" ", -1)) {
            timeMs = CronRule.parse(rule).nextAfter(timeMs, zone.getRules());
            assertThat(Instant.ofEpochMilli(timeMs).atZone(zone).toOffsetDateTime())
                    .isEqualTo(next);
        }
    }
}
