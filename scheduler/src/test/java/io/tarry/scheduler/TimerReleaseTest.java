package io.tarry.scheduler;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.tarry.scheduler.testing.TestScheduler;
import io.tarry.store.testing.ManualClock;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each record is released once, in order and at its due time, to the millisecond. */
class TimerReleaseTest {
    private static final long START_MS = ManualClock.START_MS;

    @AutoClose
    private final TestScheduler scheduler = TestScheduler.started();

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 999, 1_000, 1_001, 86_400_000, (1L << 31) + 1, (1L << 32) + 1, 315_360_000_000L})
    void recordArrivesAtItsDueTimeAndNotAMillisecondBefore(long delayMs) {
        scheduler.produce("orders", delayed("a", "" + delayMs));

        scheduler.advance(ofMillis(delayMs - 1));
        assertThat(scheduler.values("orders")).isEmpty();
        scheduler.advance(ofMillis(1));
        assertThat(scheduler.values("orders")).containsExactly("a");
    }

    @Test
    void schedulerWakesForEachRecordAlsoAnEarlierOneThatComesWhileItSleeps() {
        scheduler.produce("orders", delayed("last", "900ms"));
        scheduler.runFor(ofMillis(10));
        scheduler.produce("orders", delayed("a", "5ms"), delayed("c", "8ms"), delayed("b", "6ms"));

        scheduler.runFor(ofSeconds(1));

        assertThat(scheduler.records("orders"))
                .extracting(Received::value, record -> record.timestamp() - START_MS)
                .containsExactly(tuple("a", 15L), tuple("b", 16L), tuple("c", 18L), tuple("last", 900L));
    }

    @Test
    void pendingRecordsComeByDueTimeThenByArrivalWhateverTheirHeader() {
        scheduler.produce("orders", delayed("late", "6s"), message("level").withHeader("x-delay-level", "2"));
        scheduler.produce("orders", message("instant").withHeader("x-deliver-at", "" + (START_MS + 5_000)));
        scheduler.produce("orders", delayed("delay", "5s"), delayed("soon", "1s"));

        scheduler.restartAfter(ofHours(1));

        assertThat(scheduler.values("orders")).containsExactly("soon", "level", "instant", "delay", "late");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2_000})
    void recordLooksTheSameWhetherOrNotItHadToWait(int delayMs) {
        scheduler.produce(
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

        scheduler.advance(ofMillis(delayMs));

        long dueMs = START_MS + delayMs;
        assertThat(scheduler.records("orders"))
                .containsExactly(new Received(
                        0,
                        dueMs,
                        "k",
                        "v",
                        List.of("first=1", "last=2", "x-delayed-until=" + dueMs, "x-delayed-timestamp=42")));
    }

    @Test
    void nullEmptyAndRepeatedPartsAreReleasedExactlySo() {
        scheduler.produce(
                "orders",
                delayed(null, "1s")
                        .withHeader("h", null)
                        .withHeader("h", "")
                        .withHeader("h", "x")
                        .withHeader("", "y"),
                delayed("", "1s").withKey(""));

        scheduler.restartAfter(ofSeconds(1));

        List<Received> records = scheduler.records("orders");
        assertThat(records)
                .extracting(Received::key, Received::value)
                .containsExactly(tuple(null, null), tuple("", ""));
        assertThat(records.get(0).headers()).startsWith("h", "h=", "h=x", "=y").hasSize(6);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void stopsMidwayThroughALargeReleaseLoseAndRepeatNothing(boolean killed) {
        List<String> values =
                IntStream.range(0, 20_000).mapToObj(Integer::toString).toList();
        for (int at = 0; at < values.size(); at += 500) {
            scheduler.produce(
                    "orders",
                    values.subList(at, at + 500).stream()
                            .map(value -> delayed(value, "1s"))
                            .toArray(Message[]::new));
        }
        scheduler.clock().advance(ofSeconds(1));

        for (int stopAt : List.of(1, 5_000, 12_000)) {
            while (scheduler.endOffset("orders") < stopAt) {
                assertThat(scheduler.runner().step()).isTrue();
            }
            assertThat(scheduler.endOffset("orders")).isLessThan(values.size());
            if (killed) {
                scheduler.kill().start();
            } else {
                scheduler.restart();
            }
        }

        assertThat(scheduler.values("orders")).isEqualTo(values);
    }

    @Test
    void timerThatWaitsForAFlushIsNotLostWhenALaterOneIsReleased() {
        scheduler.produce("orders", delayed("later", "200ms"));
        scheduler.runner().pause("flusher");
        var answer = scheduler.sendFlushed("safe", delayed("earlier", "100ms"));
        scheduler.advance(ofMillis(200));

        scheduler.runner().resumeAll();
        scheduler.await(answer);
        scheduler.kill().start();

        assertThat(scheduler.values("safe")).containsExactly("earlier");
        assertThat(scheduler.values("orders")).containsExactly("later");
    }

    @Test
    void afterAClockThatJumpedAheadIsPutRightANewTimerTakesItsFullTime() {
        scheduler.produce("orders", delayed("old", "30m"));
        scheduler.clock().stepWall(ofHours(1));
        scheduler.runFor(ofSeconds(1));
        assertThat(scheduler.values("orders")).containsExactly("old");
        scheduler.clock().stepWall(ofHours(-1));

        scheduler.produce("orders", delayed("new", "5s"));
        scheduler.kill().start().runFor(ofMillis(4_999));
        assertThat(scheduler.values("orders")).containsExactly("old");
        scheduler.runFor(ofMillis(1));
        assertThat(scheduler.values("orders")).containsExactly("old", "new");

        scheduler.kill().start().advance(ofHours(1));
        assertThat(scheduler.values("orders")).containsExactly("old", "new");
    }

    @Test
    void clockThatStepsBackAfterAReleaseWasPlannedMakesNothingEarly() {
        scheduler.produce("orders", delayed("a", "1s"));
        scheduler.runner().pause("writer");
        scheduler.advance(ofSeconds(1));
        scheduler.clock().stepWall(ofSeconds(-10));
        scheduler.runner().resumeAll();

        scheduler.runFor(ofMillis(9_999));
        assertThat(scheduler.values("orders")).isEmpty();
        scheduler.runFor(ofMillis(1));
        assertThat(scheduler.values("orders")).containsExactly("a");
    }
}
