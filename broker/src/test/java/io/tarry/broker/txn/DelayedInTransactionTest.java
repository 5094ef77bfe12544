package io.tarry.broker.txn;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.testing.DiskDamage;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.testing.TestProducer;
import io.tarry.broker.testing.TestProducer.Protocol;
import io.tarry.store.testing.Message;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class DelayedInTransactionTest {
    @AutoClose
    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void createTopic() {
        broker.createTopic("t");
    }

    @ParameterizedTest
    @EnumSource(Protocol.class)
    void recordThatFallsDueWaitsForItsCommitAndBlocksNoOtherTimer(Protocol protocol) {
        TestProducer producer =
                TestProducer.init(broker, "p", protocol).write("t", 0, delayed("in a transaction", "1s"));
        broker.produce("t", delayed("outside", "2s"));
        broker.advance(Duration.ofSeconds(3));
        assertThat(broker.committedValues("t", 0)).containsExactly("outside");
        assertThat(broker.values("t")).containsExactly("outside");

        producer.commit();
        assertThat(broker.committedValues("t", 0)).containsExactly("outside", "in a transaction");
    }

    @Test
    void delayCountsFromTheWriteAndTiesKeepTheirOrder() {
        broker.createTopic("other");
        TestProducer producer = TestProducer.init(broker, "p")
                .write("t", 0, delayed("a", "1m"), delayed("b", "1m"))
                .write("other", 0, delayed("c", "1m"))
                .write("t", 0, delayed("d", "1m"));
        broker.advance(Duration.ofSeconds(30));
        producer.commit();

        broker.advance(Duration.ofMillis(29_999));
        assertThat(broker.values("t")).isEmpty();
        broker.advance(Duration.ofMillis(1));
        assertThat(broker.values("t")).containsExactly("a", "b", "d");
        assertThat(broker.values("other")).containsExactly("c");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void cancelAndReplacementTakeEffectAtACommitAndNotAtAnAbort(boolean commit) {
        broker.produce(
                "t",
                delayed("cancelled", "1m").withHeader("x-delay-id", "a"),
                delayed("replaced", "1m").withHeader("x-delay-id", "b"));
        TestProducer producer = TestProducer.init(broker, "p")
                .write("t", 0, message(null).withHeader("x-delay-cancel", "a"))
                .write("t", 0, delayed("replacement", "0").withHeader("x-delay-id", "b"));
        broker.await(producer.end(commit));
        broker.advance(Duration.ofMinutes(1));

        assertThat(broker.committedValues("t", 0))
                .isEqualTo(commit ? List.of("replacement") : List.of("cancelled", "replaced"));
    }

    @Test
    void abortATimeOutAndAFenceEachDropTheWholeOfAMixedBatch() {
        Message[] mixed = {message("now"), delayed("later", "1s"), delayed("due", "0")};
        TestProducer.init(broker, "aborts").write("t", 0, mixed).abort();
        TestProducer.init(broker, "times out").write("t", 0, mixed);
        TestProducer.init(broker, "is fenced").write("t", 0, mixed);
        TestProducer.init(broker, "is fenced");
        broker.advance(TestProducer.TIMEOUT);
        broker.produceEach("t", "plain");

        assertThat(broker.committedValues("t", 0)).containsExactly("plain");
        assertThat(broker.values("t"))
                .doesNotContain("later")
                .filteredOn("now"::equals)
                .hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void batchAndCommitThatAreSentAgainAfterRestartsScheduleOnce(boolean killed) {
        Runnable restart = killed ? () -> broker.kill().start() : broker::restart;
        TestProducer producer = TestProducer.init(broker, "p");
        producer.copy().write("t", 0, message("now"), delayed("later", "1s"));
        restart.run();
        producer.write("t", 0, message("now"), delayed("later", "1s")).write("t", "next");
        producer.copy().commit();
        restart.run();
        producer.commit();
        broker.advance(Duration.ofSeconds(1));

        assertThat(broker.committedValues("t", 0)).containsExactly("now", "next", "later");
    }

    @Test
    void batchThatArrivesWhileTheCommitReadsTheOthersIsCommittedWithThem() {
        TestProducer producer = TestProducer.init(broker, "p").write("t", 0, delayed("a", "1s"));
        broker.runner().pause("reader");
        CompletableFuture<?> commit = producer.copy().end(/* commit= */ true);
        producer.write("t", 0, delayed("b", "1s"));
        broker.runner().resumeAll();
        broker.await(commit);
        broker.advance(Duration.ofSeconds(1));

        assertThat(broker.values("t")).containsExactly("a", "b");
    }

    @Test
    void fenceThatArrivesWhileTheCommitReadsWins() {
        TestProducer producer = TestProducer.init(broker, "p").write("t", 0, delayed("a", "1s"));
        broker.runner().pause("reader");
        CompletableFuture<?> commit = producer.end(/* commit= */ true);
        TestProducer.init(broker, "p");
        broker.runner().resumeAll();
        broker.advance(Duration.ofSeconds(1));

        assertThatThrownBy(() -> broker.await(commit)).isInstanceOf(ProducerFencedException.class);
        assertThat(broker.values("t")).isEmpty();
    }

    @Test
    void batchThatWouldNotFitTheCommitFrameIsRefusedAndTheRestStillCommits() {
        TestProducer producer = TestProducer.init(broker, "p");
        Message large = delayed("x".repeat(TestBroker.SEGMENT_BYTES / 4), "1s");
        producer.write("t", 0, large).write("t", 0, large).write("t", 0, large);

        assertThatThrownBy(() -> producer.write("t", 0, large))
                .isInstanceOf(RecordBatchTooLargeException.class)
                .hasMessageContaining("commit more often");
        producer.write("t", "small").commit();
        broker.advance(Duration.ofSeconds(1));
        assertThat(broker.committedValues("t", 0)).hasSize(4);
    }

    @Test
    void damagedRecordsFailTheCommitAndAreNeverDelivered() {
        TestProducer producer = TestProducer.init(broker, "p").write("t", 0, message("now"), delayed("precious", "1s"));
        broker.stop();
        DiskDamage.flipBitIn(broker.disk(), "precious");
        broker.start();

        assertThatThrownBy(producer::commit).isInstanceOf(TransactionAbortableException.class);
        producer.abort();
        broker.advance(Duration.ofSeconds(1));
        assertThat(broker.committedValues("t", 0)).isEmpty();
    }
}
