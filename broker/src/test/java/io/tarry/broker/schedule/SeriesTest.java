package io.tarry.broker.schedule;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.testing.TestProducer;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SeriesTest extends ScheduleFixture {
    @Test
    void fixedRateDoesNotDriftWhenReleasesAreLate() {
        send("tick", "id=s", "every=10s", "tag=g");

        advance(3, ofSeconds(11));

        assertThat(dueTimes()).containsExactly(ofSeconds(10), ofSeconds(20), ofSeconds(30));
        assertThat(broker.records("t").get(2).headers()).endsWith("x-delayed-id=s", "x-delayed-tag=g");
        assertThat(pendingCount()).isEqualTo(1);
    }

    @Test
    void cronRuleFiresAtItsLocalTime() {
        send("stand-up", "id=s", "cron=0 9 * * *", "zone=Asia/Kathmandu");

        advance(72, ofHours(1));

        assertThat(dueTimes())
                .hasSize(3)
                .allMatch(due ->
                        Instant.ofEpochMilli(startMs).plus(due).toString().endsWith("T03:15:00Z"));
    }

    @Test
    void afterAnOutageOneLateOccurrenceComesAndTheSeriesGoesOn() {
        send("tick", "id=s", "every=1h");

        broker.restartAfter(ofMinutes(330));
        broker.advance(ofMinutes(30));

        assertThat(dueTimes()).containsExactly(ofHours(1), ofHours(6));
    }

    @Test
    void lastOccurrenceMayBeDueExactlyAtTheEnd() {
        send("tick", "id=s", "every=1h", "until=" + (startMs + ofHours(2).toMillis()));

        advance(4, ofHours(1));

        assertThat(dueTimes()).containsExactly(ofHours(1), ofHours(2));
        assertThat(pendingCount()).isZero();
    }

    @Test
    void occurrenceThatExpiresIsSkipped() {
        send("tick", "id=s", "every=1h", "expire=5m");

        broker.advance(ofMinutes(66));
        broker.advance(ofMinutes(59));

        assertThat(dueTimes()).containsExactly(ofHours(2));
        assertThat(history("s")).isEqualTo("scheduled expired delivered@0");
        assertThat(stats().expired()).isEqualTo(1);
    }

    @Test
    void recordThatExpiresWhileItsReleaseWaitsForTheWriterIsDropped() {
        send("late", "delay=1s", "expire=1s");
        broker.runner().pause("writer");
        broker.advance(ofSeconds(1));
        broker.advance(ofSeconds(2));

        broker.runner().resumeAll();

        assertThat(broker.values("t")).isEmpty();
        assertThat(pendingCount()).isZero();
    }

    @Test
    void recordThatHasExpiredOnArrivalIsDroppedAndOneThatHasNotIsDelivered() {
        send("stale", "at=" + (startMs - 2000), "expire=1s");
        send("fresh", "at=" + (startMs - 2000), "expire=2s");

        assertThat(broker.values("t")).containsExactly("fresh");
    }

    @Test
    void seriesKeepsItsSpread() {
        send("tick", "id=s", "every=1h", "spread=30m");

        advance(7, ofMinutes(30));

        Duration first = dueTimes().get(0);
        assertThat(first).isStrictlyBetween(ofHours(1), ofMinutes(90));
        assertThat(dueTimes()).containsExactly(first, first.plusHours(1), first.plusHours(2));
    }

    @ParameterizedTest
    @CsvSource({"cancel=s, true", "cancel=s, false", "cancel-tag=g, true", "cancel-tag=g, false"})
    void oneCancelEndsASeriesWhicheverSideOfAReleaseItLandsOn(String cancel, boolean cancelIsFirst) {
        send("tick", "id=s", "every=1h", "tag=g");
        broker.runner().pause("writer");
        if (!cancelIsFirst) {
            broker.advance(ofHours(1));
        }
        CompletableFuture<?> cancelled = broker.send("t", with(null, cancel));
        broker.advance(ofHours(1));

        broker.runner().resumeAll();
        broker.await(cancelled);
        rebuildCaches();
        advance(3, ofHours(1));

        assertThat(broker.values("t")).hasSize(cancelIsFirst ? 0 : 1);
        assertThat(pendingCount()).isZero();
    }

    @Test
    void recordWithTheSameIdReplacesASeries() {
        send("tick", "id=s", "every=1h");
        broker.advance(ofHours(1));

        send("once", "id=s", "delay=90m");
        advance(4, ofHours(1));

        assertThat(broker.values("t")).containsExactly("tick", "once");
    }

    @Test
    void operatorsReleaseDeliversAnExtraCopy() {
        send("tick", "id=s", "every=1h");

        assertThat(broker.await(timers().release(byId("s")))).isTrue();
        advance(2, ofHours(1));

        assertThat(dueTimes()).containsExactly(ofHours(1), ofHours(1), ofHours(2));
        assertThat(stats().released()).isEqualTo(3);
    }

    @Test
    void occurrenceThatIsMovedEarlierDoesNotComeAgainAtItsOldTime() {
        send("tick", "id=s", "every=1h");

        edit(wholeTopic(), moveBy(ofMinutes(-30)), /* dryRun= */ false);
        advance(4, ofMinutes(30));

        assertThat(dueTimes()).containsExactly(ofMinutes(30), ofHours(2));
    }

    @Test
    void largestSeriesThatIsAcceptedKeepsGoing() {
        String[] headers = Stream.concat(
                        Stream.of("id=" + "i".repeat(256), "every=1h", "expire=1d"),
                        IntStream.range(0, 8).mapToObj(n -> "tag=" + n + "g".repeat(255)))
                .toArray(String[]::new);
        int bytes = TestBroker.SEGMENT_BYTES / 2 - 2000;
        for (boolean accepted = false; !accepted; bytes -= 7) {
            accepted = broker.await(
                    broker.send("t", with("x".repeat(bytes), headers)).handle((ack, refusal) -> refusal == null));
        }

        advance(2, ofHours(1));

        assertThat(bytes).as("the first size was refused").isLessThan(TestBroker.SEGMENT_BYTES / 2 - 2007);
        assertThat(history("i".repeat(256))).isEqualTo("scheduled delivered@0 delivered@1");
    }

    @Test
    void seriesStartsAtTheCommitOfItsTransactionAndNotAfterAnAbort() {
        TestProducer producer = TestProducer.init(broker, "p");
        producer.write("t", 0, with("aborted", "id=a", "every=1m")).abort();
        producer.write("t", 0, with("committed", "id=c", "every=1m")).commit();

        advance(2, ofMinutes(1));

        assertThat(broker.committedValues("t", 0)).containsExactly("committed", "committed");
        assertThat(history("a")).isEmpty();
    }
}
