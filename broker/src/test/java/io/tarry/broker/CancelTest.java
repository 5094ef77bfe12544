package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.config.Configurable;
import io.tarry.broker.produce.Append;
import io.tarry.broker.testing.TestBroker;
import io.tarry.scheduler.TimerAdmin;
import io.tarry.scheduler.TimerPage;
import io.tarry.scheduler.TimerRef;
import io.tarry.scheduler.TimerStats;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.SimulatedMachine;
import io.tarry.store.testing.TestBatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CancelTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void createTopic() {
        broker.createTopic("t", 2, Map.of());
    }

    @AfterEach
    void close() {
        broker.close();
    }

    private static Message named(String value, String delay, String id) {
        return delayed(value, delay).withHeader("x-delay-id", id);
    }

    private static Message cancel(String id) {
        return message(null).withHeader("x-delay-cancel", id);
    }

    private TimerStats stats() {
        return broker.await(broker.broker().timers().stats());
    }

    private TimerRef byId(String id) {
        return new TimerRef.ById(broker.partition("t", 0).topic().number(), UTF_8.encode(id));
    }

    private void setPaused(boolean paused) {
        Configurable settings = broker.broker().configurables().get(0);
        broker.await(
                settings.alter("", before -> Map.of("delay.release.paused", "" + paused), /* validateOnly= */ false));
    }

    @Test
    void idSpansItsTopicsPartitionsAndNoOtherTopic() {
        broker.createTopic("other");
        broker.produce("t", named("dropped", "1h", "a"), named("kept", "1h", "b"));
        broker.produce("other", named("elsewhere", "1h", "a"));

        assertThat(broker.produce("t", 1, TestBatch.batch(cancel("a")))).isEqualTo(Append.HELD);
        broker.advance(HOUR);

        assertThat(broker.records("t"))
                .singleElement()
                .satisfies(record -> assertThat(record.header("x-delayed-id")).isEqualTo("b"));
        assertThat(broker.values("other")).containsExactly("elsewhere");
        assertThat(broker.records("t", 1)).isEmpty();
    }

    @Test
    void cancelThatComesBeforeItsRecordOrAfterTheReleaseIsOnlyCounted() {
        broker.produce("t", cancel("a"), named("v", "1s", "a"));
        broker.advance(HOUR);
        broker.produce("t", cancel("a"));

        assertThat(broker.values("t")).containsExactly("v");
        assertThat(stats())
                .extracting(TimerStats::released, TimerStats::cancelled, TimerStats::missedCancels)
                .containsExactly(1L, 0L, 2L);
    }

    @Test
    void recordThatNeedNotWaitGetsItsOffsetAndStillReplaces() {
        broker.produce("t", named("old", "1h", "a"));
        TestBatch now = TestBatch.batch(named("now", "0", "a")).from(broker.newProducerId(), 0, 0);

        assertThat(broker.produce("t", now)).isZero();
        broker.produce("t", named("next", "1h", "a"));
        broker.kill().start();
        assertThat(broker.produce("t", now)).as("the retry").isZero();
        broker.advance(HOUR);

        assertThat(broker.values("t")).containsExactly("now", "next");
    }

    @Test
    void cancelThatIsAppendedAfterTheReleaseWasPlannedStillWins() {
        broker.produce("t", named("cancelled", "1s", "a"), named("kept", "1s", "b"));
        broker.clock().advance(Duration.ofSeconds(1));
        var acknowledged = broker.send("t", cancel("a"));

        broker.runner().runAlone("scheduler");
        broker.await(acknowledged);

        assertThat(broker.values("t")).containsExactly("kept");
    }

    @Test
    void cancelledRecordsBytesGoLongBeforeItsDueTimeAndItNeverComesBack() {
        for (int i = 0; i < 1500; i++) {
            broker.produce("t", named(i + "x".repeat(500), "365d", "id" + i));
        }
        for (int i = 1; i < 1500; i++) {
            broker.produce("t", cancel("id" + i));
        }

        broker.runFor(Duration.ofMinutes(20));

        assertThat(broker.disk().usedBytesUnder(SimulatedMachine.DATA.resolve("commitlog")))
                .isLessThan(80_000);
        assertThat(broker.disk().usedBytesUnder(SimulatedMachine.DATA.resolve("index")))
                .isLessThan(20_000);
        broker.stop();
        broker.disk().wipe(SimulatedMachine.DATA.resolve("checkpoint"));
        broker.start().advance(Duration.ofDays(365));
        assertThat(broker.values("t")).singleElement().asString().startsWith("0x");
    }

    @Test
    void cancelStaysInTheLogForAsLongAsItsRecordDoes() {
        broker.createTopic("ballast", Map.of("retention.ms", "-1"));
        broker.produce("t", named("cancelled", "30d", "a"));
        IntStream.range(0, 130).forEach(i -> broker.produceEach("ballast", "x".repeat(1000)));
        broker.produce("t", cancel("a"));
        broker.createTopic("gone");
        IntStream.range(0, 300).forEach(i -> broker.produceEach("gone", "x".repeat(1000)));
        broker.deleteTopic("gone");
        broker.runFor(Duration.ofMinutes(10));

        broker.stop();
        broker.disk().wipe(SimulatedMachine.DATA.resolve("checkpoint"));
        broker.start().advance(Duration.ofDays(30));

        assertThat(broker.values("t")).isEmpty();
    }

    @Test
    void cancelIsAcceptedOnAFullDiskAndNeedsNoKeyOnACompactedTopic() {
        broker.createTopic("table", Map.of("cleanup.policy", "compact"));
        broker.produce("table", named("v", "1h", "a").withKey("k"));
        broker.disk().leaveFree(0);
        broker.runFor(Duration.ofSeconds(10));
        assertThatThrownBy(() -> broker.produce("t", message("v"))).isInstanceOf(KafkaStorageException.class);

        broker.produce("table", cancel("a"));

        assertThat(stats().pendingByTopic()).isEmpty();
    }

    @Test
    void textIdIsTheSameInSpacesAndQuotesAndABinaryOneStaysAsItIs() {
        byte[] binary = {' ', 0, 1, '"'};
        broker.produce(
                "t", named("text", "1h", " \"a b\" "), delayed("binary", "1h").withBinaryHeader("X-Delay-Id", binary));

        broker.produce("t", cancel("a b"));
        broker.advance(HOUR);

        assertThat(broker.records("t"))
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

        assertThatThrownBy(() -> broker.produce("t", refused)).hasMessageContaining(reason);
    }

    @Test
    void defaultDelayIsForRecordsThatSetNoTime() {
        broker.createTopic("slow", Map.of("delay.default.ms", "60000"));
        broker.produce(
                "slow",
                message("default"),
                delayed("own", "1s"),
                delayed("now", "0"),
                message("dropped").withHeader("x-delay-id", "a"),
                cancel("a"));

        broker.advance(Duration.ofMillis(59_999));
        assertThat(broker.values("slow")).containsExactly("now", "own");

        broker.advance(Duration.ofMillis(1));
        assertThat(broker.values("slow")).containsExactly("now", "own", "default");
    }

    @Test
    void pauseOutlastsARestartAndOneGivenAtTheStartOverrulesAStoredResume() {
        broker.produce("t", delayed("first", "1s"));
        setPaused(true);
        broker.restartAfter(HOUR);
        assertThat(broker.values("t")).isEmpty();
        assertThat(stats().nextDueMs().orElseThrow()).isLessThan(broker.nowMs());

        setPaused(false);
        broker.produce("t", delayed("second", "1s"));
        broker.set("delay.release.paused", true).restartAfter(HOUR);
        assertThat(broker.values("t")).containsExactly("first");

        setPaused(false);
        assertThat(broker.values("t")).containsExactly("first", "second");
    }

    @Test
    void operatorIsToldWhetherACancelOrAReleaseWasInTime() {
        broker.produce("t", named("a", "1h", "a"), named("b", "1h", "b"));
        TimerAdmin admin = broker.broker().timers();
        setPaused(true);

        assertThat(Stream.of(admin.cancel(byId("a")), admin.cancel(byId("a"))).map(broker::await))
                .containsExactly(true, false);
        assertThat(Stream.of(admin.release(byId("b")), admin.release(byId("b"))).map(broker::await))
                .containsExactlyInAnyOrder(true, false);
        assertThat(broker.values("t")).containsExactly("b");

        setPaused(false);
        broker.cutPowerLosingAllUnflushed().start().advance(HOUR);
        assertThat(broker.values("t")).containsExactly("b");
    }

    @Test
    void listPagesThroughATopicsRangeSoonestFirst() {
        broker.createTopic("other");
        long startMs = broker.nowMs();
        for (int i = 0; i < 500; i++) {
            int minutes = i * 7 % 500 + 1;
            broker.produce(minutes % 2 == 0 ? "t" : "other", named("v", minutes + "m", "" + minutes));
        }
        broker.produce("t", cancel("102"));
        OptionalInt topic = OptionalInt.of(broker.partition("t", 0).topic().number());

        var ids = new ArrayList<String>();
        for (Timer after = Timer.point(startMs + 100 * 60_000, 0); after != null; ) {
            TimerPage page = broker.await(broker.broker().timers().list(topic, after, startMs + 112 * 60_000, 2));
            page.records().forEach(record -> ids.add(Utils.utf8(record.id())));
            after = page.next();
        }

        assertThat(ids).containsExactly("100", "104", "106", "108", "110");
        assertThat(stats().pendingByTopic()).containsEntry(topic.getAsInt(), 249L);
        assertThat(broker.await(broker.broker().timers().sample(50))).hasSizeBetween(40, 50);
    }
}
