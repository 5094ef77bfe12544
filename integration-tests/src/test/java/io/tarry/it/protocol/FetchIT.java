package io.tarry.it.protocol;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.InvalidMetadataException;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FetchIT {
    /** This is longer than the test's own time-out, so any response to such a fetch shows that it was woken. */
    private static final int FOREVER_MS = 2 * TestTimeout.LIMIT_MS;

    private final RunningBroker tarry = Tarry.shared();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @AutoClose
    private final Wire consumer = new Wire(tarry);

    @AutoClose
    private final Wire producer = new Wire(tarry);

    private final TestTopic topic = clients.newTopic(2);

    @ParameterizedTest(name = "{0} bytes in all, {1} for each partition")
    @CsvSource({"1, 1000000", "1000000, 1", "0, 0"})
    void onlyTheFirstBatchMayExceedTheLimits(int maxBytes, int partitionMaxBytes) {
        producer.append(topic, WireBatch.of("a", "b"));
        producer.append(topic, WireBatch.of("next batch"));
        producer.produce(topic, 1, WireBatch.of("next partition"));

        var answer = consumer.fetch(fetch(
                        topic,
                        atOffset(0, 0).setPartitionMaxBytes(partitionMaxBytes),
                        atOffset(1, 0).setPartitionMaxBytes(partitionMaxBytes))
                .setMaxBytes(maxBytes));

        assertThat(FetchResponses.values(answer)).containsExactly("a", "b");
    }

    @Test
    void asManyBatchesAreReturnedAsFit() {
        WireBatch batch = WireBatch.of("x");
        IntStream.range(0, 5).forEach(i -> producer.append(topic, batch));

        var answer = consumer.fetch(fetch(topic, atOffset(0, 0).setPartitionMaxBytes(3 * batch.sizeBytes())));

        assertThat(FetchResponses.values(answer)).hasSize(3);
    }

    @Test
    void aFetchFromInsideABatchReturnsThatWholeBatch() {
        producer.append(topic, WireBatch.of("before"));
        producer.append(topic, WireBatch.of("a", "b", "c"));

        assertThat(FetchResponses.values(consumer.fetch(fetch(topic, atOffset(0, 2)))))
                .containsExactly("a", "b", "c");
    }

    @Test
    void aFetchAtTheEndWaitsAndThenAnswersEmpty() {
        producer.append(topic, WireBatch.of("read already"));
        long startNs = System.nanoTime();

        var answer = consumer.fetch(fetch(topic, atOffset(0, 1)).setMaxWaitMs(300));

        // A timer that counts whole milliseconds may start from one that has nearly passed.
        assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThanOrEqualTo(Duration.ofMillis(299));
        PartitionData partition = FetchResponses.partitions(answer).get(0);
        assertThat(partition.errorCode()).isZero();
        assertThat(partition.highWatermark()).isEqualTo(1);
        assertThat(partition.preferredReadReplica()).isEqualTo(-1);
        assertThat(partition.records()).isEqualTo(MemoryRecords.EMPTY);
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, 2, Long.MAX_VALUE})
    void anOffsetOutsideTheLogIsOutOfRangeWithoutAWait(long offset) {
        producer.append(topic, WireBatch.of("only"));

        var answer = consumer.fetch(fetch(topic, atOffset(0, offset)).setMaxWaitMs(FOREVER_MS));

        assertThat(Errors.forCode(FetchResponses.partitions(answer).get(0).errorCode()))
                .isEqualTo(Errors.OFFSET_OUT_OF_RANGE);
    }

    @Test
    void anAppendToAnyOfItsPartitionsWakesAWaitingFetch() {
        consumer.send(fetch(topic, atOffset(0, 0), atOffset(1, 0)).setMaxWaitMs(FOREVER_MS));

        producer.produce(topic, 1, WireBatch.of("wake up"));

        assertThat(FetchResponses.values(consumer.receive(FetchResponseData.class)))
                .containsExactly("wake up");
    }

    @Test
    void aFetchWaitsUntilItHasItsMinimumOfBytes() {
        WireBatch batch = WireBatch.of("x");
        consumer.send(
                fetch(topic, atOffset(0, 0)).setMinBytes(3 * batch.sizeBytes()).setMaxWaitMs(FOREVER_MS));

        IntStream.range(0, 3).forEach(i -> producer.append(topic, batch));

        assertThat(FetchResponses.values(consumer.receive(FetchResponseData.class)))
                .hasSize(3);
    }

    @Test
    void deletingItsTopicEndsAWaitingFetchWithAnError() {
        consumer.send(fetch(topic, atOffset(0, 0)).setMaxWaitMs(FOREVER_MS));

        get(clients.admin().deleteTopics(List.of(topic.name())).all());

        PartitionData partition = FetchResponses.partitions(consumer.receive(FetchResponseData.class))
                .get(0);
        assertThat(Errors.forCode(partition.errorCode()).exception()).isInstanceOf(InvalidMetadataException.class);
    }

    @Test
    void oneAnswerHoldsNoMoreThanTheClientsQuotaAllowsAtOnce() {
        try (var own = new Tarry().start();
                var ownClients = new Clients(own);
                var reader = new Wire(own)) {
            TestTopic full = ownClients.newTopic(1);
            for (int i = 0; i < 100; i++) {
                reader.append(full, WireBatch.of("x".repeat(9_000)));
            }
            ownClients.setQuota("client-id", "wire", "consumer_byte_rate", 10_000);

            FetchResponseData answer = reader.fetch(fetch(full, atOffset(0, 0)));

            assertThat(FetchResponses.values(answer)).hasSizeBetween(1, 12);
            assertThat(answer.throttleTimeMs()).isLessThanOrEqualTo(11_000);
        }
    }
}
