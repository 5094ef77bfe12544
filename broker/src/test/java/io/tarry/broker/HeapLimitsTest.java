package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.access.QuotaEntity;
import io.tarry.broker.access.Quotas;
import io.tarry.broker.fetch.FetchResult;
import io.tarry.broker.testing.Fetched;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.testing.TestProducer;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.TestBatch;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HeapLimitsTest {
    private static final long HEAP_BYTES = 16 << 20;

    @AutoClose
    private final TestBroker broker = new TestBroker(1, 16 << 20);

    @BeforeEach
    void start() {
        broker.machine().setHeapBytes(HEAP_BYTES);
        broker.start().createTopic("orders");
    }

    @Test
    void topicsAreRefusedAtTheirShareAndDeletingOneMakesRoom() {
        int created = countUntilRefused(i -> broker.createTopic("t" + i, 100, Map.of()), "topics");

        broker.deleteTopic("t0");
        broker.createTopic("t" + created, 100, Map.of());
        TestProducer.init(broker, "other kinds still have room")
                .write("orders", "v")
                .commit();
    }

    @Test
    void producersAreRefusedAtTheirShareUntilSomeExpire() {
        int known = countUntilRefused(
                id -> broker.produce("orders", batch(message("v")).from(id, 0, 0)), "idempotent producers");

        broker.produce("orders", batch(message("v")).from(0, 0, 1));
        broker.advance(ofDays(2));
        broker.produce("orders", batch(message("v")).from(known, 0, 0));
    }

    @Test
    void transactionalIdsAreRefusedAtTheirShareAndThoseThatExistGoOn() {
        TestProducer first = TestProducer.init(broker, "first");

        countUntilRefused(i -> TestProducer.init(broker, "x".repeat(1000) + i), "transactional ids");

        first.write("orders", "v").commit();
        assertThat(broker.committedValues("orders", 0)).containsExactly("v");
    }

    @Test
    void quotasAreRefusedAtTheirShare() {
        countUntilRefused(
                i -> broker.await(broker.broker()
                        .access()
                        .quotas()
                        .alter(
                                new QuotaEntity(Map.of(QuotaEntity.USER, Optional.of("u".repeat(500) + i))),
                                Map.of(Quotas.FETCH, OptionalDouble.of(1)),
                                /* validateOnly= */ false)),
                "quotas");
    }

    @Test
    void stateFromALargerHeapStillOpensAndCanShrink() {
        restartWithHeap(1L << 30);
        broker.createTopic("wide", 20_000, Map.of());

        restartWithHeap(HEAP_BYTES);

        broker.produce("wide", 19_999, batch(message("v")));
        assertThatThrownBy(() -> broker.createTopic("more")).isInstanceOf(PolicyViolationException.class);
        broker.deleteTopic("wide");
        broker.createTopic("more");
    }

    @Test
    void batchThatInflatesBeyondItsShareIsRefused() {
        TestBatch bomb = batch(message("x".repeat(3 << 20))).compressed(CompressionType.GZIP);

        assertThatThrownBy(() -> broker.produce("orders", bomb)).hasMessageContaining("-Xmx");
    }

    @Test
    void transactionWithMoreCancelsThanTheirShareIsRefusedAtTheWriteThatPassesIt() {
        TestProducer producer = TestProducer.init(broker, "bulk");

        assertThatThrownBy(() -> IntStream.range(0, 100).forEach(i -> producer.write("orders", 0, cancels())))
                .isInstanceOf(RecordBatchTooLargeException.class)
                .hasMessageContainingAll("commit more often", "-Xmx");

        producer.abort().write("orders", 0, cancels()).commit();
    }

    @Test
    void frameFromALargerHeapIsReplayedInParts() {
        restartWithHeap(4L << 30);
        broker.produce("orders", delayed("cancelled", "1s").withHeader("x-delay-id", "id-999"));
        TestProducer producer = TestProducer.init(broker, "bulk");
        IntStream.range(0, 100).forEach(i -> producer.write("orders", 0, cancels()));
        producer.write("orders", 0, delayed("kept", "1s")).commit();

        broker.machine().setHeapBytes(HEAP_BYTES);
        broker.kill().start().advance(ofSeconds(1));

        assertThat(broker.committedValues("orders", 0)).containsExactly("kept");
    }

    @Test
    void timersOfOneLargeTransactionAreReleasedInOrderOfDueTime() {
        TestProducer producer = TestProducer.init(broker, "bulk");
        for (int i = 0; i < 100; i++) {
            producer.write(
                    "orders",
                    0,
                    Collections.nCopies(1000, delayed("second", "2s")).toArray(Message[]::new));
        }
        producer.write("orders", 0, delayed("first", "1s"));
        broker.advance(ofSeconds(3));

        producer.commit();

        assertThat(broker.values("orders")).hasSize(100_001).startsWith("first");
    }

    @Test
    void answersShrinkWhileOthersAreUnsentAndGrowAgainAfterwards() {
        IntStream.range(0, 2000).forEach(i -> broker.produceEach("orders", "v"));
        int atRest = broker.fetch("orders", 0, 0).batches().size();

        List<FetchResult> unsent = Stream.generate(() -> broker.await(broker.hold("orders", 0, 0, Duration.ZERO)))
                .limit(50)
                .toList();
        assertThat(broker.fetch("orders", 0, 0).batches()).hasSize(64);

        unsent.forEach(Fetched::take);
        assertThat(broker.fetch("orders", 0, 0).batches()).hasSize(atRest).hasSizeGreaterThan(1000);
    }

    private void restartWithHeap(long bytes) {
        broker.machine().setHeapBytes(bytes);
        broker.restart();
    }

    private int countUntilRefused(IntConsumer create, String blamed) {
        var count = new AtomicInteger();
        assertThatThrownBy(() -> {
                    for (; count.get() < 100_000; count.incrementAndGet()) {
                        create.accept(count.get());
                    }
                })
                .isInstanceOf(PolicyViolationException.class)
                .hasMessageContainingAll(blamed, "-Xmx");
        assertThat(count.get()).isGreaterThan(10);
        return count.get();
    }

    private static Message[] cancels() {
        return IntStream.range(0, 1000)
                .mapToObj(i -> message(null).withHeader("x-delay-cancel", "id-" + i))
                .toArray(Message[]::new);
    }
}
