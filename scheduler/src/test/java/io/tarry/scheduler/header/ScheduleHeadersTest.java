package io.tarry.scheduler.header;

import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.store.record.Batch;
import io.tarry.store.record.RecordCursor;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.TestBatch;
import java.time.Instant;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.InvalidRecordException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScheduleHeadersTest {
    private static final long NOW_MS = Instant.parse("2027-01-01T00:00:00Z").toEpochMilli();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            x-delay-id=a; x-deliver-every=1h                                         | 2027-01-01T01:00:00Z
            x-delay-id=a; x-deliver-every=100                                        | 2027-01-01T00:00:00.100Z
            x-delay-id=a; x-deliver-every=1h; x-delay=0                              | 2027-01-01T00:00:00Z
            x-delay-id=a; x-deliver-every=1h; x-delay-level=3                        | 2027-01-01T00:00:10Z
            x-delay-id=a; X-Deliver-Cron= "0 9 * * *" ; x-deliver-zone= asia/tokyo   | 2027-01-01T00:00:00Z
            x-delay-id=a; x-deliver-cron=0 9 * * *; x-deliver-at=2027-02-01T09:00:00Z | 2027-02-01T09:00:00Z
            x-delay-id=a; x-deliver-cron=0 9 * * *; x-deliver-at=2020-01-01T00:00:00Z | 2027-01-01T09:00:00Z
            x-delay-id=a; x-deliver-cron=0 9 * * *; x-delay=10h                      | 2027-01-02T09:00:00Z
            x-delay-id=a; x-deliver-every=1d; x-deliver-until=2027-01-02 01:00; x-deliver-zone=Europe/Paris | 2027-01-02T00:00:00Z
            x-deliver-at=2027-07-01T09:00; x-deliver-zone=America/New_York           | 2027-07-01T13:00:00Z
            x-deliver-at=2027-03-14 02:30; x-deliver-zone=America/New_York           | 2027-03-14T07:00:00Z
            x-deliver-at=2027-11-07 01:30; x-deliver-zone=America/New_York           | 2027-11-07T05:30:00Z
            x-delay=1h; x-delay-spread=0; x-delay-expire=5m; x-delay-tag=g           | 2027-01-01T01:00:00Z
            """)
    void recordIsFirstDueAt(String headers, Instant expected) {
        assertThat(Instant.ofEpochMilli(
                        read(with(headers), /* allowsSchedules= */ true).dueMs()))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            x-deliver-every=1h                                                | no id
            x-deliver-cron=@daily                                             | no id
            x-delay-id=a; x-deliver-cron=@daily; x-deliver-every=1h           | only one rule
            x-delay-id=a; x-deliver-every=99ms                                | shorter than 100 ms
            x-delay-id=a; x-deliver-every=4000d; x-delay=1s                   | delay.max.ms
            x-delay-id=a; x-deliver-cron=0 0 30 2 *                           | never fires
            x-delay-id=a; x-deliver-cron=0 0 0 29 2 MON                       | delay.max.ms
            x-delay-id=a; x-deliver-cron=every day                            | five or six
            x-delay-id=a; x-deliver-cron=                                     | is empty
            x-delay-id=a; x-deliver-every=1d; x-deliver-until=2027-01-01T12:00:00Z | never fires
            x-delay-id=a; x-deliver-every=1d; x-deliver-until=1798761600      | in seconds
            x-delay-id=a; x-deliver-every=1d; x-deliver-until=2028-01-01 00:00 | no time zone
            x-delay-id=a; x-deliver-cron=@daily; x-deliver-zone=Mars/Olympus  | not a known time zone
            x-delay-id=a; x-deliver-every=1d; x-deliver-zone=UTC              | would do nothing
            x-deliver-at=2027-07-01T09:00:00Z; x-deliver-zone=Europe/Paris    | would do nothing
            x-delay=1h; x-deliver-until=2028-01-01T00:00:00Z                  | does not repeat
            x-delay=1h; x-delay-if=absent                                     | no id
            x-delay=1h; x-delay-id=a; x-delay-if=present                      | absent or pending
            x-delay=1h; x-delay-expire=0                                      | not above zero
            x-delay=1h; x-delay-spread=-1s                                    | below zero
            x-delay=3000d; x-delay-spread=1000d                               | delay.max.ms
            x-delay=1h; x-delay-tag=                                          | A tag has 1 to 256
            x-delay-tag=g                                                     | no time
            x-delay-expire=1h                                                 | no time
            x-delay-spread=1h                                                 | no time
            x-delay-cancel-tag=g                                              | has a value
            x-delay-cancel-tag=g; x-delay-cancel=a                            | conflicts
            x-delay-cancel-tag=g; x-delay-id=a                                | on a record that cancels
            x-delay-cancel=a; x-delay-tag=g                                   | on a record that cancels
            x-delay=1h; x-delay-tags=g                                        | x-delay-tag,
            """)
    void refusalNamesItsCause(String headers, String cause) {
        assertThatThrownBy(() -> read(with(headers), /* allowsSchedules= */ true))
                .isInstanceOf(InvalidRecordException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void recordMayHaveEightDistinctTags() {
        String eight = IntStream.range(0, 8)
                .mapToObj(n -> "x-delay-tag=g" + n)
                .collect(Collectors.joining("; ", "x-delay=1h; ", ""));

        assertThat(read(with(eight + "; x-delay-tag=\"g0\""), /* allowsSchedules= */ true)
                        .options()
                        .tags())
                .hasSize(8);
        assertThatThrownBy(() -> read(with(eight + "; x-delay-tag=g8"), /* allowsSchedules= */ true))
                .hasMessageContaining("one tag too many");
    }

    @Test
    void spreadIsEvenAndStartsNowForATimeInThePast() {
        var perTenth = new int[10];
        for (int i = 0; i < 5000; i++) {
            long waitMs = read(
                                    with("x-deliver-at=2020-01-01T00:00:00Z; x-delay-spread=9999; n=" + i),
                                    /* allowsSchedules= */ true)
                            .dueMs()
                    - NOW_MS;
            perTenth[(int) (waitMs / 1000)]++;
        }

        assertThat(IntStream.of(perTenth)).allMatch(count -> count > 400 && count < 600);
    }

    @Test
    void newHeadersWaitForTheFeatureLevel() {
        assertThatThrownBy(() -> read(with("x-delay=1h; x-delay-tag=g"), /* allowsSchedules= */ false))
                .isInstanceOf(InvalidRecordException.class)
                .hasMessageContainingAll("x-delay-tag", "feature level 3", "Upgrade every node");
    }

    private static Message with(String headers) {
        Message message = message("v");
        for (String header : headers.split("; ", -1)) {
            message = message.withHeader(
                    header.substring(0, header.indexOf('=')), header.substring(header.indexOf('=') + 1));
        }
        return message;
    }

    private static DelayHeaders read(Message message, boolean allowsSchedules) {
        var headers = new DelayHeaders(new DelayContext(DelayRules.defaults(), 0, NOW_MS, allowsSchedules));
        var record = new RecordCursor(TestBatch.batch(message).encode().position(Batch.HEADER_BYTES));
        assertThat(record.next() && headers.read(record)).isTrue();
        return headers;
    }
}
