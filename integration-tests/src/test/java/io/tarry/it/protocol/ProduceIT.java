package io.tarry.it.protocol;

import static io.tarry.it.harness.Clients.values;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.atTime;
import static io.tarry.it.harness.Requests.batch;
import static io.tarry.it.harness.Requests.batches;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.Requests.listOffsets;
import static io.tarry.it.harness.Requests.produce;
import static io.tarry.it.harness.WireBatch.recordAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.xerial.snappy.Snappy;

class ProduceIT {
    private final RunningBroker tarry = Tarry.shared();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @AutoClose
    private final Wire wire = new Wire(tarry);

    private final TestTopic topic = clients.newTopic(2);

    @ParameterizedTest
    @CsvSource({"NONE, -1", "NONE, 1", "NONE, 9000000000000", "GZIP, -1", "ZSTD, 9000000000000"})
    void aFalseLargestTimestampIsReplacedByTheTrueOne(CompressionType codec, long claimedMs) {
        long nowMs = System.currentTimeMillis();
        WireBatch batch =
                WireBatch.of(codec, recordAt(nowMs - 20, "a"), recordAt(nowMs, "b"), recordAt(nowMs - 10, "c"));

        wire.append(topic, batch.withMaxTimestamp(claimedMs));

        assertThat(FetchResponses.batches(wire.fetch(fetch(topic, atOffset(0, 0)))))
                .extracting(RecordBatch::maxTimestamp)
                .containsExactly(nowMs);
        var found = wire.call(listOffsets(topic, atTime(0, nowMs - 5)), ListOffsetsResponseData.class);
        assertThat(found.topics().get(0).partitions().get(0).offset()).isEqualTo(1);
    }

    @Test
    void snappyIsReadBothFramedAndRaw() throws IOException {
        WireBatch plain = WireBatch.of("raw 1", "raw 2");

        wire.append(topic, WireBatch.of(CompressionType.SNAPPY, WireBatch.record("framed")));
        wire.append(topic, plain.withBody(CompressionType.SNAPPY, Snappy.compress(plain.body())));

        assertThat(values(clients.readAll(topic))).containsExactly("framed", "raw 1", "raw 2");
    }

    @Test
    void aPartitionThatFailsGetsNoOffsetAndTheOthersSucceed() {
        var request = produce(batches(
                topic,
                batch(0, WireBatch.of("damaged").withWrongCrc()),
                batch(1, WireBatch.of("stored")),
                batch(2, WireBatch.of("nowhere to go"))));

        var answer = wire.call(request, ProduceResponseData.class);

        assertThat(answer.responses().iterator().next().partitionResponses())
                .extracting(result -> tuple(result.index(), Errors.forCode(result.errorCode()), result.baseOffset()))
                .containsExactlyInAnyOrder(
                        tuple(0, Errors.CORRUPT_MESSAGE, -1L),
                        tuple(1, Errors.NONE, 0L),
                        tuple(2, Errors.UNKNOWN_TOPIC_OR_PARTITION, -1L));
        assertThat(values(clients.readAll(topic))).containsExactly("stored");
    }

    @Test
    void aResendOfAnyOfTheLastFiveBatchesGetsItsFirstAnswer() {
        long producerId = wire.newProducerId();
        List<WireBatch> sent = IntStream.range(0, 7)
                .mapToObj(i -> WireBatch.of("a", "b").from(producerId, 0, 2 * i))
                .toList();
        sent.forEach(batch -> wire.append(topic, batch));

        assertThat(sent.subList(2, 7)).map(batch -> wire.append(topic, batch)).containsExactly(4L, 6L, 8L, 10L, 12L);
        assertThat(clients.recordCount(topic)).isEqualTo(14);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "a gap in the sequence,          1, 2, OUT_OF_ORDER_SEQUENCE_NUMBER",
        "an older epoch,                 0, 1, INVALID_PRODUCER_EPOCH",
        "a newer epoch that starts late, 2, 1, OUT_OF_ORDER_SEQUENCE_NUMBER"
    })
    void aBatchOutOfTurnIsRefused(String fault, int epoch, int sequence, Errors expected) {
        long producerId = wire.newProducerId();
        wire.append(topic, WireBatch.of("first").from(producerId, 1, 0));

        var answer = wire.produce(topic, 0, WireBatch.of(fault).from(producerId, epoch, sequence));

        assertThat(Errors.forCode(answer.errorCode())).isEqualTo(expected);
        assertThat(clients.recordCount(topic)).isEqualTo(1);
    }

    @Test
    void aRefusedBatchDoesNotUseUpItsSequence() {
        long producerId = wire.newProducerId();
        wire.append(topic, WireBatch.of("first").from(producerId, 0, 0));
        WireBatch second = WireBatch.of("second").from(producerId, 0, 1);

        assertThat(wire.produce(topic, 0, second.withWrongCrc()).errorCode()).isNotZero();
        wire.append(topic, second);

        assertThat(values(clients.readAll(topic))).containsExactly("first", "second");
    }

    @Test
    void aSequenceWrapsFromTheLargestIntToZero() {
        long producerId = wire.newProducerId();
        // A producer may start at any sequence in a partition that has forgotten it, but not in an empty one.
        wire.append(topic, WireBatch.of("plain"));

        wire.append(topic, WireBatch.of("largest - 1").from(producerId, 0, Integer.MAX_VALUE - 1));
        wire.append(topic, WireBatch.of("largest", "zero").from(producerId, 0, Integer.MAX_VALUE));

        assertThat(wire.append(topic, WireBatch.of("one").from(producerId, 0, 1)))
                .isEqualTo(4);
    }
}
