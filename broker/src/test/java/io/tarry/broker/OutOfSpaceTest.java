package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tarry.broker.testing.TestBroker;
import io.tarry.store.testing.TestBatch;
import java.util.Collections;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Behaviour when another process fills the disk, and then frees the space again. */
class OutOfSpaceTest {
    private static final String LARGE = "x".repeat(10_000);

    @AutoClose
    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void createTopic() {
        broker.createTopic("orders");
    }

    @Test
    void producesAreRefusedWhileFetchesGoOnAndThenResumeWithoutARestart() {
        int stored = fill();
        assertThat(broker.values("orders")).hasSize(stored);

        free();

        assertThat(broker.produce("orders", message(LARGE))).isEqualTo(stored);
    }

    @Test
    void whatFellDueMeanwhileArrivesOnceAndInOrder() {
        broker.createTopic("later");
        for (int i = 1; i <= 30; i++) {
            broker.produce("later", delayed(LARGE, i + "s").withKey("" + i));
        }
        fill();
        broker.runFor(ofMinutes(1));

        free();

        assertThat(broker.records("later"))
                .extracting(record -> Integer.parseInt(record.key()))
                .isEqualTo(IntStream.rangeClosed(1, 30).boxed().toList());
    }

    @Test
    void retriesOfAReleaseThatHasNoRoomTakeNoSpace() {
        for (int i = 0; i < 40; i++) {
            broker.produce("orders", batch(Collections.nCopies(100, delayed("x".repeat(100), "1m"))));
        }
        fillUntilFreeBytesAre(1 << 20);
        broker.runFor(ofMinutes(2));
        long usedBytes = broker.disk().usedBytes();

        broker.runFor(ofMinutes(1));

        assertThat(broker.disk().usedBytes()).isLessThanOrEqualTo(usedBytes);
    }

    @Test
    void refusedBatchOfAnIdempotentProducerIsStoredWhenItIsSentAgain() {
        int stored = fill();
        TestBatch batch = batch(message(LARGE)).from(7, 0, 0);
        assertThatThrownBy(() -> broker.produce("orders", batch)).isInstanceOf(KafkaStorageException.class);

        free();

        assertThat(broker.produce("orders", batch)).isEqualTo(stored);
        assertThat(broker.values("orders")).hasSize(stored + 1);
    }

    @Test
    void laterBatchCannotOvertakeAFirstOneThatWasRefused() {
        fill();
        TestBatch first = batch(message(LARGE)).from(7, 0, 0);
        TestBatch second = batch(message("second")).from(7, 0, 1);
        assertThatThrownBy(() -> broker.produce("orders", first)).isInstanceOf(KafkaStorageException.class);
        free();

        assertThatThrownBy(() -> broker.produce("orders", second)).isInstanceOf(NotEnoughReplicasException.class);
        broker.produce("orders", first);
        broker.produce("orders", second);

        // Once every retry is over, a producer that may only have been forgotten can start anywhere again.
        broker.runFor(ofSeconds(35));
        broker.produce("orders", batch(message("forgotten")).from(8, 0, 5));
        assertThat(broker.values("orders")).endsWith(LARGE, "second", "forgotten");
    }

    private int fill() {
        return fillUntilFreeBytesAre(0);
    }

    /** Returns how many records were stored before the first was refused. */
    private int fillUntilFreeBytesAre(long bytes) {
        broker.disk().leaveFree(bytes);
        broker.advance(ofSeconds(5));
        for (int stored = 0; stored < 1000; stored++) {
            Throwable refusal = catchThrowable(() -> broker.produceEach("orders", LARGE));
            if (refusal != null) {
                assertThat(refusal).isInstanceOf(KafkaStorageException.class).hasMessageContaining("full");
                return stored;
            }
        }
        throw new AssertionError("A full disk took a thousand records");
    }

    private void free() {
        broker.disk().leaveFree(1L << 40);
        broker.runFor(ofSeconds(10));
    }
}
