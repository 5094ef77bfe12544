package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.produce.AppendCommand;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.testing.TestBatch;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DeduplicationTest {
    private static final long PRODUCER = 7;

    /** Where the broker's producer state comes from: the running process, a snapshot, or a replay of the log. */
    enum Past {
        MEMORY,
        SNAPSHOT,
        REPLAY
    }

    @AutoClose
    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void createTopic() {
        broker.createTopic("orders");
    }

    @ParameterizedTest
    @EnumSource
    void eachOfTheLastFiveBatchesGetsItsFirstAnswerAndAnOlderOneIsOutOfOrder(Past past) {
        IntStream.range(0, 6).forEach(sequence -> produce(0, sequence));
        goThrough(past);

        assertThat(IntStream.range(1, 6).mapToLong(sequence -> produce(0, sequence)))
                .containsExactly(1L, 2L, 3L, 4L, 5L);
        assertThatThrownBy(() -> produce(0, 0)).isInstanceOf(OutOfOrderSequenceException.class);
        assertThat(broker.values("orders")).hasSize(6);
    }

    @ParameterizedTest
    @EnumSource
    void resentBatchThatWasWhollyOrPartlyDelayedSchedulesNothingTwice(Past past) {
        TestBatch whole = batch(delayed("a", "1s"), delayed("b", "1s")).from(PRODUCER, 0, 0);
        TestBatch part = batch(delayed("c", "1s"), message("now")).from(PRODUCER, 0, 2);
        broker.produce("orders", whole);
        broker.produce("orders", part);
        goThrough(past);

        assertThat(broker.produce("orders", whole)).isEqualTo(AppendCommand.DELAYED);
        assertThat(broker.produce("orders", part)).isEqualTo(AppendCommand.DELAYED);
        assertThat(produce(0, 4)).isOne();
        broker.advance(ofSeconds(1));
        assertThat(broker.values("orders")).containsExactly("now", "4", "a", "b", "c");
    }

    @Test
    void retryIsNotAnsweredBeforeItsFirstCopyIsOnDisk() {
        broker.createTopic("safe", TestBroker.FLUSHED);
        broker.runner().pause("flusher");
        TestBatch batch = batch(message("a")).from(PRODUCER, 0, 0);
        var first = broker.send("safe", 0, batch.encode());
        broker.settle();
        var retry = broker.send("safe", 0, batch.encode());
        broker.settle();
        assertThat(retry).isNotDone();

        broker.runner().resumeAll();

        assertThat(broker.await(retry).baseOffset())
                .isEqualTo(broker.await(first).baseOffset());
        assertThat(broker.values("safe")).containsExactly("a");
    }

    @Test
    void gapIsRefusedAndDoesNotMoveTheSequence() {
        produce(0, 0);

        assertThatThrownBy(() -> produce(0, 2)).isInstanceOf(OutOfOrderSequenceException.class);
        assertThat(produce(0, 1)).isOne();
    }

    @Test
    void newEpochStartsAtZeroAndFencesTheOld() {
        produce(0, 0);

        assertThatThrownBy(() -> produce(1, 1)).isInstanceOf(OutOfOrderSequenceException.class);
        assertThat(produce(1, 0)).isOne();
        assertThatThrownBy(() -> produce(0, 1)).isInstanceOf(InvalidProducerEpochException.class);
    }

    @Test
    void sequenceWrapsInsideABatch() {
        TestBatch wrapping = batch(message("a"), message("b")).from(PRODUCER, 0, Integer.MAX_VALUE);
        broker.produce("orders", wrapping);

        assertThat(produce(0, 1)).isEqualTo(2);
        assertThat(broker.produce("orders", wrapping)).isZero();
    }

    @Test
    void silentProducerIsForgottenByTheBrokersClockAndNotItsOwn() {
        TestBatch ancient = batch(message("a").withTimestamp(1)).from(PRODUCER, 0, 0);
        broker.produce("orders", ancient);

        broker.restartAfter(ofDays(1).minusMillis(1));
        assertThat(broker.produce("orders", ancient)).isZero();
        broker.advance(ofMillis(1));
        assertThat(broker.produce("orders", ancient)).isOne();
    }

    private long produce(int epoch, int sequence) {
        return broker.produce("orders", batch(message("" + sequence)).from(PRODUCER, epoch, sequence));
    }

    private void goThrough(Past past) {
        switch (past) {
            case MEMORY -> {}
            case SNAPSHOT -> broker.restart();
            case REPLAY -> broker.kill().start();
        }
    }
}
