package io.tarry.broker.txn;

import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.testing.Fetched;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.testing.TestProducer;
import io.tarry.broker.testing.TestProducer.Protocol;
import io.tarry.store.record.Batch;
import io.tarry.store.testing.TestBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class TransactionTest {
    @AutoClose
    private final TestBroker broker = new TestBroker(1, TestBroker.SEGMENT_BYTES);

    private void start() {
        broker.start().createTopic("t", 2, Map.of());
    }

    private TransactionMetadata.State stateOf(String id) {
        return broker.await(broker.broker().transactions().describe(id))
                .transaction()
                .state();
    }

    @ParameterizedTest
    @EnumSource(Protocol.class)
    void consumerSeesCommittedRecordsOnlyAndNothingBehindAnOpenTransaction(Protocol protocol) {
        start();
        TestProducer producer = TestProducer.init(broker, "p", protocol);
        producer.write("t", "aborted").abort();
        producer.write("t", "committed").write("t", 1, message("other"));
        broker.produceEach("t", "plain");

        assertThat(broker.committedValues("t", 0)).isEmpty();
        assertThat(broker.values("t")).containsExactly("aborted", "committed", "plain");

        producer.commit();
        assertThat(broker.committedValues("t", 0)).containsExactly("committed", "plain");
        assertThat(broker.committedValues("t", 1)).containsExactly("other");
    }

    @Test
    void delayedRequestToEndHasNoEffectOnTheNextTransaction() {
        start();
        TestProducer producer = TestProducer.init(broker, "p").write("t", "first");
        TestProducer late = producer.copy();
        producer.commit().write("t", "second");

        assertThatThrownBy(late::commit).isInstanceOf(ProducerFencedException.class);
        assertThatThrownBy(late::abort).isInstanceOf(ProducerFencedException.class);
        assertThat(broker.committedValues("t", 0)).containsExactly("first");
        assertThat(stateOf("p")).isEqualTo(TransactionMetadata.State.ONGOING);
    }

    @ParameterizedTest
    @EnumSource(Protocol.class)
    void writeThatArrivesAfterItsAbortIsRefusedAndPinsNothing(Protocol protocol) {
        start();
        TestProducer producer = TestProducer.init(broker, "p", protocol).write("t", "aborted");
        TestProducer late = producer.copy();
        producer.abort();

        assertThatThrownBy(() -> broker.await(late.send("t", 0, message("late"))))
                .isInstanceOf(
                        protocol == Protocol.ORIGINAL
                                ? TransactionAbortableException.class
                                : InvalidProducerEpochException.class);
        broker.produceEach("t", "plain");
        assertThat(broker.committedValues("t", 0)).containsExactly("plain");
    }

    @Test
    void abortThatOvertakesItsOnlyWriteFencesThatWrite() {
        start();
        TestProducer producer = TestProducer.init(broker, "p");
        TestProducer late = producer.copy();
        producer.abort().write("t", "next");

        assertThatThrownBy(() -> late.write("t", 1, message("late"))).isInstanceOf(InvalidProducerEpochException.class);
    }

    @Test
    void secondBatchCannotTakeThePlaceOfAFirstThatWasRefused() {
        start();
        ProducerIdentity producer = TestProducer.init(broker, "p").identity();
        ByteBuffer second = TestBatch.batch(message("second"))
                .from(producer.id(), producer.epoch(), 1)
                .encodeTransactional();

        assertThatThrownBy(() -> broker.await(broker.send("t", 0, second, new TransactionalId("p", true))))
                .isInstanceOf(OutOfOrderSequenceException.class);
        assertThat(stateOf("p")).isEqualTo(TransactionMetadata.State.EMPTY);
    }

    @ParameterizedTest
    @CsvSource({"ORIGINAL, true", "ORIGINAL, false", "SECOND_VERSION, true", "SECOND_VERSION, false"})
    void repeatedEndSucceedsAgainAndTheOppositeFailsAlsoAfterAKill(Protocol protocol, boolean commit) {
        start();
        TestProducer producer = TestProducer.init(broker, "p", protocol).write("t", "v");
        TestProducer unanswered = producer.copy();
        broker.await(producer.end(commit));
        broker.kill().start();

        assertThatThrownBy(() -> broker.await(unanswered.end(!commit))).isInstanceOf(InvalidTxnStateException.class);
        broker.await(unanswered.end(commit));
        assertThat(unanswered.identity()).isEqualTo(producer.identity());
        assertThat(broker.partition("t", 0).endOffset()).isEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource(Protocol.class)
    void newProducerAbortsTheOpenTransactionAndFencesTheOld(Protocol protocol) {
        start();
        TestProducer zombie = TestProducer.init(broker, "p", protocol).write("t", "zombie");
        TestProducer.init(broker, "p", protocol).write("t", "successor").commit();

        assertThatThrownBy(zombie::commit).isInstanceOf(ProducerFencedException.class);
        assertThatThrownBy(zombie::renew).isInstanceOf(ProducerFencedException.class);
        assertThatThrownBy(() -> broker.await(zombie.send("t", 1, message("more"))))
                .isInstanceOf(InvalidProducerEpochException.class);
        assertThat(broker.committedValues("t", 0)).containsExactly("successor");
    }

    @ParameterizedTest
    @EnumSource(Protocol.class)
    void transactionIsAbortedAtItsTimeOutAndItsProducerCanRecover(Protocol protocol) {
        start();
        TestProducer slow = TestProducer.init(broker, "p", protocol).write("t", "slow");
        broker.produceEach("t", "plain");
        broker.clock().stepWall(Duration.ofDays(1));

        broker.advance(TestProducer.TIMEOUT.minusMillis(1));
        assertThat(broker.committedValues("t", 0)).isEmpty();
        broker.advance(Duration.ofMillis(1));
        assertThat(broker.committedValues("t", 0)).containsExactly("plain");

        assertThatThrownBy(slow::commit).isInstanceOfAny(ProducerFencedException.class, InvalidTxnStateException.class);
        slow.renew().write("t", "again").commit();
        assertThat(broker.committedValues("t", 0)).containsExactly("plain", "again");
    }

    @Test
    void eachTransactionHasATimeOutOfItsOwn() {
        start();
        TestProducer producer = TestProducer.init(broker, "p").write("t", "first");
        broker.advance(Duration.ofMinutes(9));
        producer.commit().write("t", "second");
        broker.advance(Duration.ofMinutes(9));
        assertThat(stateOf("p")).isEqualTo(TransactionMetadata.State.ONGOING);
        broker.advance(Duration.ofMinutes(1));
        assertThat(stateOf("p")).isEqualTo(TransactionMetadata.State.ABORTED);
    }

    @Test
    void openTransactionsSurviveARestartWhoseLengthCountsTowardsTheirTimeOut() {
        start();
        TestProducer quick = TestProducer.init(broker, "quick").write("t", "quick");
        TestProducer.init(broker, "slow").write("t", "slow");
        broker.restartAfter(Duration.ofMinutes(9));

        quick.write("t", "more").commit();
        assertThat(broker.committedValues("t", 0)).containsExactly("quick");
        broker.advance(Duration.ofMinutes(1));
        assertThat(broker.committedValues("t", 0)).containsExactly("quick", "more");
    }

    @Test
    void fetchFromInsideAnAbortedTransactionListsItAndStopsAtTheStableOffset() {
        start();
        TestProducer aborted =
                TestProducer.init(broker, "a").write("t", "0", "1", "2").abort();
        TestProducer.init(broker, "b").write("t", "4");

        Fetched fetched = broker.await(broker.pollCommitted("t", 0, 1, Duration.ZERO, Integer.MAX_VALUE));
        assertThat(fetched.aborted())
                .containsExactly(new AbortedRange(3, 0, aborted.identity().id(), 4));
        assertThat(fetched.batches())
                .extracting(batch -> Batch.baseOffset(batch, 0))
                .containsExactly(1L, 2L, 3L);
        assertThat(List.of(fetched.nextOffset(), fetched.stableOffset(), fetched.endOffset()))
                .containsExactly(4L, 4L, 5L);
    }

    @Test
    void longAbortedTransactionIsListedAlthoughManyShortOnesEndedBeforeIt() {
        start();
        TestProducer slow = TestProducer.init(broker, "slow").write("t", "slow");
        TestProducer quick = TestProducer.init(broker, "quick");
        for (int i = 0; i < 20; i++) {
            quick.write("t", "quick").abort();
        }
        slow.abort();

        Fetched firstBatch = broker.await(broker.pollCommitted("t", 0, 0, Duration.ZERO, 1));
        assertThat(firstBatch.aborted())
                .extracting(AbortedRange::producerId)
                .containsExactly(slow.identity().id());
    }

    @Test
    void commitWakesAFetchThatTheWritesDidNot() {
        start();
        CompletableFuture<Fetched> waiting = broker.pollCommitted("t", 0, 0, Duration.ofMinutes(1), Integer.MAX_VALUE);
        TestProducer producer = TestProducer.init(broker, "p").write("t", "v");
        assertThat(waiting).isNotDone();

        producer.commit();
        assertThat(broker.await(waiting).values()).containsExactly("v");
    }

    @Test
    void transactionCostsNoSyncUnlessOneOfItsTopicsFlushes() {
        start();
        broker.createTopic("flushed", TestBroker.FLUSHED);
        TestProducer producer = TestProducer.init(broker, "p");
        long syncs = broker.disk().syncs();
        producer.write("t", "unflushed").commit();
        assertThat(broker.disk().syncs()).isEqualTo(syncs);

        producer.write("flushed", "a").write("t", "b").commit();
        broker.cutPowerLosingAllUnflushed().start();
        assertThat(broker.committedValues("flushed", 0)).containsExactly("a");
        assertThat(broker.committedValues("t", 0)).containsExactly("unflushed", "b");
    }

    @Test
    void producerWhoseEpochsWereLostInAPowerCutStaysFencedWhenItsSuccessorReachesThem() {
        start();
        TestProducer zombie = TestProducer.init(broker, "p").abort().abort().abort();
        broker.cutPowerLosingAllUnflushed().start();
        TestProducer successor = TestProducer.init(broker, "p").abort().abort();

        assertThat(successor.identity().epoch()).isEqualTo(zombie.identity().epoch());
        assertThatThrownBy(() -> zombie.write("t", "zombie")).isInstanceOf(InvalidProducerEpochException.class);
    }

    @Test
    void producerGetsANewIdWhenItsEpochsRunOut() {
        start();
        TestProducer producer = TestProducer.init(broker, "p");
        long firstId = producer.identity().id();
        while (producer.identity().epoch() < Short.MAX_VALUE - 1) {
            producer.abort();
        }
        TestProducer unanswered = producer.write("t", "last").copy();
        producer.commit();

        assertThat(producer.identity().id()).isNotEqualTo(firstId);
        assertThat(unanswered.commit().identity()).isEqualTo(producer.identity());
        producer.write("t", "first").commit();
        assertThat(broker.committedValues("t", 0)).containsExactly("last", "first");
    }

    @Test
    void transactionOutlivesOneOfItsTopicsAndLeavesTheRecreatedTopicAlone() {
        start();
        broker.createTopic("gone");
        TestProducer producer =
                TestProducer.init(broker, "p").write("gone", "a").write("t", "b");
        broker.deleteTopic("gone");
        broker.createTopic("gone");
        producer.commit();

        assertThat(broker.committedValues("t", 0)).containsExactly("b");
        assertThat(broker.partition("gone", 0).endOffset()).isZero();
    }

    @Test
    void idsAreLimitedAndUnusedOnesExpire() {
        broker.set("max.transactional.ids", 2)
                .set("transactional.id.expiration.ms", Duration.ofHours(2).toMillis());
        start();
        TestProducer idle = TestProducer.init(broker, "idle");
        TestProducer busy = TestProducer.init(broker, "busy");
        assertThatThrownBy(() -> TestProducer.init(broker, "third")).hasMessageContaining("max.transactional.ids of 2");

        broker.advance(Duration.ofHours(1));
        busy.write("t", "v").commit();
        broker.advance(Duration.ofHours(1));
        broker.kill().start();

        assertThatThrownBy(() -> idle.write("t", "v")).isInstanceOf(InvalidPidMappingException.class);
        TestProducer.init(broker, "third");
        assertThat(broker.broker().transactions().all())
                .extracting(TransactionMetadata::id)
                .containsExactlyInAnyOrder("busy", "third");
    }

    @Test
    void longestIdWorksAndALongerOneIsRefused() {
        start();
        String longest = "€".repeat(TransactionMetadata.MAX_ID_CHARS);
        TestProducer.init(broker, longest).write("t", "v").commit();
        assertThatThrownBy(() -> TestProducer.init(broker, longest + "x")).isInstanceOf(InvalidRequestException.class);
    }

    @Test
    void transactionTakesOnlyAsManyPartitionsAsItsMarkersFitInOneFrame() {
        broker.start().createTopic("wide", 1000, Map.of());
        TestProducer producer = TestProducer.init(broker, "p");

        assertThatThrownBy(() -> IntStream.range(0, 1000).forEach(index -> producer.write("wide", index, message("v"))))
                .isInstanceOf(PolicyViolationException.class);
        producer.abort();
        assertThat(broker.partition("wide", 900).stableOffset()).isEqualTo(2);
    }

    @Test
    void everySettingIsDocumented() throws IOException {
        List<String> names = BrokerConfig.definition().names().stream()
                .filter(name -> name.contains("transaction"))
                .toList();
        assertThat(Files.readString(Path.of("../docs/transactions.md")))
                .contains(names.stream().map(name -> "`" + name + "`").toList());
    }
}
