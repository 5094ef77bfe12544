package io.tarry.broker.schedule;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.testing.DiskDamage;
import io.tarry.scheduler.admin.EditCount;
import io.tarry.scheduler.admin.TimerEdit;
import io.tarry.scheduler.admin.TimerEditor;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EditTest extends ScheduleFixture {
    @Test
    void everyRecordMovesOnceThoughItsCopyLiesAheadOfTheScan() {
        sendMany("t", 12_000, n -> with("v" + n, "delay=" + (3_600_000 + n), "tag=g"));

        assertThat(edit(wholeTopic(), moveBy(ofSeconds(1)), /* dryRun= */ false).changed())
                .isEqualTo(12_000);
        assertThat(edit(tagged("g"), moveBy(ofSeconds(1)), /* dryRun= */ false).changed())
                .isEqualTo(12_000);

        rebuildCaches();
        assertThat(list(wholeTopic(), 1000))
                .extracting(timer -> timer.dueMs() - startMs)
                .isEqualTo(LongStream.range(3_602_000, 3_614_000).boxed().toList());
    }

    @Test
    void movedRecordKeepsItsIdTagsAndContent() {
        broker.produce("t", with("v", "delay=1h", "id=a", "tag=g").withKey("k").withHeader("trace", "7"));

        broker.await(timers().edit(byId("a"), moveBy(ofHours(1)), /* dryRun= */ false));
        broker.advance(ofHours(1));
        assertThat(broker.values("t")).isEmpty();
        broker.advance(ofHours(1));

        assertThat(dueTimes()).containsExactly(ofHours(2));
        assertThat(broker.records("t").get(0).headers()).contains("trace=7", "x-delayed-id=a", "x-delayed-tag=g");
        assertThat(history("a")).isEqualTo("scheduled moved delivered@0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"cancel=a", "cancel-tag=g", "release"})
    void moveNeverRevivesARecordThatEndsWhileItIsPlanned(String ending) {
        send("ends", "delay=1s", "id=a", "tag=g");
        send("stays", "delay=1h");
        broker.runner().pause("writer");
        if (ending.equals("release")) {
            broker.advance(ofSeconds(1));
        } else {
            var unused = broker.send("t", with(null, ending));
        }
        CompletableFuture<TimerEditor.Page> moved =
                timers().edit(wholeTopic(), moveBy(ofDays(1)), null, /* dryRun= */ false);
        broker.settle();

        broker.runner().resumeAll();

        assertThat(broker.await(moved).count().changed()).isEqualTo(1);
        assertThat(pendingValues(wholeTopic())).containsExactly("stays");
    }

    @Test
    void moveLeavesOutWhatWouldBeDueTooLate() {
        send("series", "id=s", "every=1h", "until=" + (startMs + ofHours(2).toMillis()));
        send("far", "delay=9h");
        send("near", "delay=1h");

        EditCount count = edit(
                wholeTopic(),
                new TimerEdit.Move(
                        dueMs -> dueMs + ofHours(2).toMillis(),
                        startMs + ofHours(10).toMillis()),
                /* dryRun= */ false);

        assertThat(count).isEqualTo(new EditCount(1, 2));
        assertThat(pendingValues(wholeTopic())).containsExactly("series", "near", "far");
    }

    @Test
    void releaseOfATagDeliversInOrderEvenInAPausedTopic() {
        broker.alterTopic("t", "delay.release.paused", "true");
        Stream.of("3h", "1h", "2h").forEach(delay -> send(delay, "delay=" + delay, "tag=g"));
        send("other", "delay=1h");

        assertThat(edit(tagged("g"), new TimerEdit.Release(), /* dryRun= */ true)
                        .changed())
                .isEqualTo(3);
        assertThat(broker.values("t")).isEmpty();
        assertThat(edit(tagged("g"), new TimerEdit.Release(), /* dryRun= */ false)
                        .changed())
                .isEqualTo(3);

        assertThat(broker.values("t")).containsExactly("1h", "2h", "3h");
        assertThat(pendingValues(wholeTopic())).containsExactly("other");
    }

    @Test
    void cancelOfAWholeTopicEndsASeriesThatFiresMeanwhile() {
        send("tick", "id=s", "every=1s");
        send("once", "delay=1h");
        broker.runner().pause("writer");
        broker.advance(ofSeconds(1));
        CompletableFuture<TimerEditor.Page> cancelled =
                timers().edit(wholeTopic(), new TimerEdit.Cancel(), null, /* dryRun= */ false);
        broker.settle();

        broker.runner().resumeAll();

        assertThat(broker.await(cancelled).count().changed()).isEqualTo(2);
        assertThat(pendingCount()).isZero();
    }

    @Test
    void damagedRecordIsSkippedByAMoveAndDroppedByACancelOfItsTag() {
        send("to be damaged", "delay=1h", "tag=g");
        send("intact", "delay=1h", "tag=g");
        broker.restart();
        DiskDamage.flipBitIn(broker.disk(), "to be damaged");

        assertThat(edit(tagged("g"), moveBy(ofHours(1)), /* dryRun= */ false)).isEqualTo(new EditCount(1, 1));
        assertThat(broker.await(timers().cancelTag(number("t"), UTF_8.encode("g"))))
                .isEqualTo(2);

        broker.advance(ofHours(2));
        assertThat(broker.values("t")).isEmpty();
        assertThat(stats().setAside()).isZero();
    }
}
