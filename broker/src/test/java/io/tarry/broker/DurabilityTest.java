package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.testing.TestBroker;
import java.io.SyncFailedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What each flush mode guarantees, and what happens when the disk is slow or fails. */
class DurabilityTest {
    @AutoClose
    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void createTopics() {
        broker.createTopic("lazy");
        broker.createTopic("safe", TestBroker.FLUSHED);
    }

    @Test
    void acknowledgedRecordSurvivesAKill() {
        broker.produceEach("lazy", "a", "b");

        broker.kill().start();

        assertThat(broker.values("lazy")).containsExactly("a", "b");
    }

    @Test
    void powerCutCostsAnOrdinaryTopicNoMoreThanTheFlushInterval() {
        broker.produceEach("lazy", "old");
        broker.advance(Duration.ofMillis(500));
        broker.produceEach("lazy", "new");

        broker.cutPowerLosingAllUnflushed().start();

        assertThat(broker.values("lazy")).containsExactly("old");
    }

    @Test
    void flushedWriteSurvivesAPowerCutWithAllThatCameBeforeIt() {
        broker.produceEach("lazy", "before");
        broker.produce("safe", message("now"), delayed("later", "1s"));

        broker.cutPowerLosingAllUnflushed().start();
        broker.advance(Duration.ofSeconds(1));

        assertThat(broker.values("lazy")).containsExactly("before");
        assertThat(broker.values("safe")).containsExactly("now", "later");
    }

    @Test
    void flushedWriteIsNeitherAnsweredNorVisibleUntilItIsOnDisk() {
        broker.runner().pause("flusher");
        var answer = broker.send("safe", message("a"));

        assertThat(broker.values("safe")).isEmpty();
        assertThat(answer).isNotDone();

        broker.runner().resumeAll();
        assertThat(broker.await(answer).baseOffset()).isZero();
        assertThat(broker.values("safe")).containsExactly("a");
    }

    @Test
    void writesThatArriveDuringOneFlushShareTheNext() {
        broker.runner().pause("flusher");
        var answers = new ArrayList<CompletableFuture<TestBroker.Ack>>();
        for (int i = 0; i < 50; i++) {
            answers.add(broker.send("safe", message("a")));
            broker.settle();
        }
        long syncsBefore = broker.disk().syncs();

        broker.runner().resumeAll();
        broker.settle();

        assertThat(answers).allSatisfy(answer -> assertThat(answer).isCompleted());
        assertThat(broker.disk().syncs() - syncsBefore).isOne();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, -24, 24})
    void hungDiskTimesTheWriteOutAfterFifteenSecondsWhateverTheWallClockDoes(int stepHours) {
        broker.runner().pause("flusher");
        var answer = broker.send("safe", message("slow"));
        broker.settle();
        broker.clock().stepWall(ofHours(stepHours));

        broker.advance(ofMillis(14_999));
        assertThat(answer).isNotDone();
        broker.advance(ofMillis(1));
        assertThatThrownBy(() -> broker.await(answer))
                .isInstanceOf(org.apache.kafka.common.errors.TimeoutException.class);
    }

    @Test
    void writesAreRefusedWhileTheDiskHangsAndResumeWithIt() {
        broker.runner().pause("flusher");
        var slow = broker.send("safe", message("slow"));
        broker.advance(ofSeconds(15));

        assertThat(slow).isCompletedExceptionally();
        assertThatThrownBy(() -> broker.produceEach("lazy", "refused"))
                .isInstanceOf(KafkaStorageException.class)
                .hasMessageContaining("not responding");

        broker.runner().resumeAll();
        broker.settle();
        broker.produceEach("safe", "next");
        assertThat(broker.values("safe")).containsExactly("slow", "next");
        assertThat(broker.values("lazy")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {-24, 24})
    void flushIntervalIgnoresTheWallClock(int stepHours) {
        broker.produceEach("lazy", "a");
        long syncsBefore = broker.disk().syncs();
        broker.clock().stepWall(ofHours(stepHours));

        broker.advance(ofMillis(499));
        assertThat(broker.disk().syncs()).isEqualTo(syncsBefore);
        broker.advance(ofMillis(1));

        assertThat(broker.cutPowerLosingAllUnflushed().start().values("lazy")).containsExactly("a");
    }

    @Test
    void failedFsyncStopsTheBrokerWithoutAnAcknowledgement() {
        broker.disk().failNextSync(file -> true);
        var answer = broker.send("safe", message("a"));
        broker.runner().settle();

        assertThat(broker.failure()).containsInstanceOf(SyncFailedException.class);
        broker.stop();
        assertThat(answer).isCompletedExceptionally();
    }

    @Test
    void restartAfterAFailedFsyncDoesNotBuildOnPagesThatAreOnlyInMemory() {
        broker.disk().failNextSync(file -> true);
        var unanswered = broker.send("safe", message("x".repeat(40_000)));
        broker.runner().settle();
        broker.stop();
        assertThat(unanswered).isCompletedExceptionally();

        broker.start().produceEach("safe", "acknowledged");
        broker.cutPowerLosingAllUnflushed().start();

        assertThat(broker.values("safe")).endsWith("acknowledged");
    }

    @Test
    void producerIdsAndLeaderEpochsAreNeverGivenTwice() {
        long id = broker.newProducerId();
        int epoch = broker.broker().store().leaderEpoch();

        broker.cutPowerLosingAllUnflushed().start().cutPowerLosingAllUnflushed().start();

        assertThat(broker.newProducerId()).isGreaterThan(id);
        assertThat(broker.broker().store().leaderEpoch()).isEqualTo(epoch + 2);
    }
}
