package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.tuple;

import io.tarry.broker.produce.Append;
import io.tarry.broker.produce.RecordsRefusedException;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.record.Batch;
import io.tarry.store.testing.ManualClock;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The delay contract, to the millisecond. */
class DelayedDeliveryTest {
    private static final long START_MS = ManualClock.START_MS;

    @AutoClose
    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void createTopic() {
        broker.createTopic("orders");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 999, 1_000, 1_001, 86_400_000, (1L << 31) + 1, (1L << 32) + 1, 315_360_000_000L})
    void recordArrivesAtItsDueTimeAndNotAMillisecondBefore(long delayMs) {
        assertThat(broker.produce("orders", delayed("a", "" + delayMs))).isEqualTo(Append.HELD);

        broker.advance(ofMillis(delayMs - 1));
        assertThat(broker.values("orders")).isEmpty();
        broker.advance(ofMillis(1));
        assertThat(broker.values("orders")).containsExactly("a");
    }

    @Test
    void schedulerWakesForEachRecordAlsoAnEarlierOneThatComesWhileItSleeps() {
        broker.produce("orders", delayed("last", "900ms"));
        broker.runFor(ofMillis(10));
        broker.produce("orders", delayed("a", "5ms"), delayed("c", "8ms"), delayed("b", "6ms"));
        var fetch = broker.poll("orders", 0, 0, ofMinutes(1));

        broker.runFor(ofSeconds(1));

        assertThat(broker.await(fetch).values()).containsExactly("a");
        assertThat(broker.records("orders"))
                .extracting(Received::value, record -> record.timestamp() - START_MS)
                .containsExactly(tuple("a", 15L), tuple("b", 16L), tuple("c", 18L), tuple("last", 900L));
    }

    @Test
    void pendingRecordsComeByDueTimeThenByArrivalWhateverTheirHeader() {
        broker.produce("orders", delayed("late", "6s"), message("level").withHeader("x-delay-level", "2"));
        broker.produce("orders", message("instant").withHeader("x-deliver-at", "" + (START_MS + 5_000)));
        broker.produce("orders", delayed("delay", "5s"), delayed("soon", "1s"));

        broker.restartAfter(ofHours(1));

        assertThat(broker.values("orders")).containsExactly("soon", "level", "instant", "delay", "late");
    }

    @ParameterizedTest
    @EnumSource
    void mixedBatchHoldsUpNothingAndKeepsItsCodec(CompressionType codec) {
        String padding = ".".repeat(500);
        long answer = broker.produce(
                "orders",
                batch(message("a" + padding), delayed("held" + padding, "1s"), delayed("b", "0"))
                        .compressed(codec));
        assertThat(answer).isEqualTo(Append.HELD);
        assertThat(broker.produce("orders", message("c"))).isEqualTo(2);

        broker.advance(ofSeconds(1));

        assertThat(broker.values("orders")).containsExactly("a" + padding, "b", "c", "held" + padding);
        assertThat(broker.fetch("orders", 0, 0).batches())
                .extracting(bytes -> Batch.codec(bytes, 0))
                .containsExactly(codec, CompressionType.NONE, codec);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2_000})
    void recordLooksTheSameWhetherOrNotItHadToWait(int delayMs) {
        broker.produce(
                "orders",
                message("v")
                        .withKey("k")
                        .withTimestamp(42)
                        .withHeader("first", "1")
                        .withHeader("X-Delayed-Until", "stale")
                        .withHeader("X-DELAY", "" + delayMs)
                        .withHeader("x-delayed-timestamp", "stale")
                        .withHeader("x-delayed-id", "stale")
                        .withHeader("last", "2"));

        broker.advance(ofMillis(delayMs));

        long dueMs = START_MS + delayMs;
        assertThat(broker.records("orders"))
                .containsExactly(new Received(
                        0,
                        dueMs,
                        "k",
                        "v",
                        List.of("first=1", "last=2", "x-delayed-until=" + dueMs, "x-delayed-timestamp=42")));
    }

    @Test
    void instantInThePastGetsItsOffsetAtOnce() {
        long offset = broker.produce("orders", message("a").withHeader("x-deliver-at", "" + (START_MS - 5)));

        assertThat(offset).isZero();
        assertThat(broker.records("orders").get(0).header("x-delayed-until")).isEqualTo("" + (START_MS - 5));
    }

    @Test
    void nullEmptyAndRepeatedPartsAreReleasedExactlySo() {
        broker.produce(
                "orders",
                delayed(null, "1s")
                        .withHeader("h", null)
                        .withHeader("h", "")
                        .withHeader("h", "x")
                        .withHeader("", "y"),
                delayed("", "1s").withKey(""));

        broker.restartAfter(ofSeconds(1));

        List<Received> records = broker.records("orders");
        assertThat(records)
                .extracting(Received::key, Received::value)
                .containsExactly(tuple(null, null), tuple("", ""));
        assertThat(records.get(0).headers()).startsWith("h", "h=", "h=x", "=y").hasSize(6);
    }

    @Test
    void oneBadHeaderRefusesItsWholeBatchAndIsNamedByItsIndex() {
        RecordsRefusedException refusal = catchThrowableOfType(
                RecordsRefusedException.class,
                () -> broker.produce("orders", message("a"), delayed("b", "1s"), delayed("c", "soon")));

        assertThat(refusal.error()).isEqualTo(Errors.INVALID_RECORD);
        assertThat(refusal.culprits())
                .extracting(RecordsRefusedException.Culprit::index)
                .containsExactly(2);
        assertThat(broker.broker().appends().refusedBatches()).isOne();
        broker.advance(ofSeconds(1));
        assertThat(broker.values("orders")).isEmpty();
    }

    @Test
    void topicThatDisablesDelaysPassesTheHeadersOn() {
        broker.createTopic("mirror", Map.of("delay.enable", "false"));

        broker.produce("mirror", delayed("a", "1h").withHeader("x-delay-typo", "1"));

        assertThat(broker.records("mirror").get(0).headers()).containsExactly("x-delay=1h", "x-delay-typo=1");
    }

    @Test
    void recordOfTheLargestSizeIsDeliveredAlthoughReleaseAddsHeaders() {
        Message largest = delayed("x".repeat(10_000), "1s");
        broker.createTopic(
                "tight",
                Map.of("max.message.bytes", "" + batch(largest).encode().remaining()));
        broker.produce("tight", largest);
        broker.produce("tight", delayed("small", "1s"));

        broker.advance(ofSeconds(1));

        assertThat(broker.values("tight")).containsExactly(largest.value(), "small");
    }

    @Test
    void largestRecordThatASegmentAcceptsIsDelivered() {
        int bytes = TestBroker.SEGMENT_BYTES;
        for (; ; bytes--) {
            var answer = broker.send("orders", delayed("x".repeat(bytes), "1s"));
            broker.settle();
            if (!answer.isCompletedExceptionally()) {
                break;
            }
        }

        broker.advance(ofSeconds(1));

        assertThat(broker.values("orders")).singleElement().asString().hasSize(bytes);
    }

    @Test
    void recordsThatFallDueTogetherAreBatchedWithinTheTopicsLimit() {
        broker.createTopic("tight", Map.of("max.message.bytes", "10000"));
        for (int i = 0; i < 60; i++) {
            broker.produce("tight", delayed("x".repeat(3_000), "1s"));
        }

        broker.advance(ofSeconds(1));

        assertThat(broker.values("tight")).hasSize(60);
        assertThat(broker.fetch("tight", 0, 0).batches())
                .hasSizeLessThan(30)
                .allSatisfy(bytes -> assertThat(bytes.remaining()).isLessThanOrEqualTo(10_000));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void stopsMidwayThroughALargeReleaseLoseAndRepeatNothing(boolean killed) {
        List<String> values =
                IntStream.range(0, 20_000).mapToObj(Integer::toString).toList();
        for (int at = 0; at < values.size(); at += 500) {
            broker.produce(
                    "orders",
                    batch(values.subList(at, at + 500).stream()
                            .map(value -> delayed(value, "1s"))
                            .toList()));
        }
        broker.clock().advance(ofSeconds(1));

        for (int stopAt : List.of(1, 5_000, 12_000)) {
            while (broker.partition("orders", 0).endOffset() < stopAt) {
                assertThat(broker.runner().step()).isTrue();
            }
            assertThat(broker.partition("orders", 0).endOffset()).isLessThan(values.size());
            if (killed) {
                broker.kill().start();
            } else {
                broker.restart();
            }
        }

        assertThat(broker.values("orders")).isEqualTo(values);
    }

    @Test
    void timerThatWaitsForAFlushIsNotLostWhenALaterOneIsReleased() {
        broker.createTopic("safe", TestBroker.FLUSHED);
        broker.produce("orders", delayed("later", "200ms"));
        broker.runner().pause("flusher");
        var answer = broker.send("safe", delayed("earlier", "100ms"));
        broker.advance(ofMillis(200));

        broker.runner().resumeAll();
        broker.await(answer);
        broker.kill().start();

        assertThat(broker.values("safe")).containsExactly("earlier");
        assertThat(broker.values("orders")).containsExactly("later");
    }

    @Test
    void afterAClockThatJumpedAheadIsPutRightANewTimerTakesItsFullTime() {
        broker.produce("orders", delayed("old", "30m"));
        broker.clock().stepWall(ofHours(1));
        broker.runFor(ofSeconds(1));
        assertThat(broker.values("orders")).containsExactly("old");
        broker.clock().stepWall(ofHours(-1));

        broker.produce("orders", delayed("new", "5s"));
        broker.kill().start().runFor(ofMillis(4_999));
        assertThat(broker.values("orders")).containsExactly("old");
        broker.runFor(ofMillis(1));
        assertThat(broker.values("orders")).containsExactly("old", "new");

        broker.kill().start().advance(ofHours(1));
        assertThat(broker.values("orders")).containsExactly("old", "new");
    }

    @Test
    void clockThatStepsBackAfterAReleaseWasPlannedMakesNothingEarly() {
        broker.produce("orders", delayed("a", "1s"));
        broker.runner().pause("writer");
        broker.advance(ofSeconds(1));
        broker.clock().stepWall(ofSeconds(-10));
        broker.runner().resumeAll();

        broker.runFor(ofMillis(9_999));
        assertThat(broker.values("orders")).isEmpty();
        broker.runFor(ofMillis(1));
        assertThat(broker.values("orders")).containsExactly("a");
    }

    @Test
    void delayLongerThanTheRetentionIsDelivered() {
        broker.createTopic("brief", Map.of("retention.ms", "" + ofHours(2).toMillis()));
        broker.produce("brief", delayed("a", "6h"));

        broker.runFor(ofHours(8).minusMinutes(1));

        assertThat(broker.values("brief")).containsExactly("a");
    }

    @Test
    void newTopicGetsNoPendingRecordOfItsDeletedNamesake() {
        broker.produce("orders", delayed("old", "1s"));
        broker.deleteTopic("orders");
        broker.createTopic("orders");
        broker.produce("orders", delayed("new", "2s"));

        broker.kill().start().advance(ofSeconds(2));

        assertThat(broker.values("orders")).containsExactly("new");
    }

    @Test
    void newTableOfLevelsMovesNoPendingRecord() {
        broker.produce("orders", message("old").withHeader("x-delay-level", "3"));
        broker.set("delay.levels", "1m").restart();
        broker.produce("orders", message("new").withHeader("x-delay-level", "3"));

        broker.runFor(ofMinutes(1));

        assertThat(broker.records("orders"))
                .extracting(record -> record.timestamp() - START_MS)
                .containsExactly(10_000L, 60_000L);
    }
}
