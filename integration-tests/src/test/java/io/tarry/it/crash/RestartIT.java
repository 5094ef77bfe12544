package io.tarry.it.crash;

import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.Clients.values;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.epoch;
import static io.tarry.it.harness.Requests.epochEnds;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.Requests.metadata;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.Tarry.Stop;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.EpochEndOffset;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RestartIT {
    @AutoClose
    private final Tarry tarry = new Tarry().start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    private final TestTopic topic = clients.newTopic(1);

    @ParameterizedTest
    @EnumSource
    void aResendOfAnyOfTheLastFiveBatchesStillGetsItsFirstAnswer(Stop stop) {
        long producerId = newProducerId();
        List<WireBatch> sent = IntStream.range(0, 7)
                .mapToObj(i -> WireBatch.of("a", "b").from(producerId, 0, 2 * i))
                .toList();
        sent.forEach(this::append);

        tarry.restartAfter(stop);

        assertThat(sent.subList(2, 7)).map(this::append).containsExactly(4L, 6L, 8L, 10L, 12L);
        assertThat(append(WireBatch.of("next").from(producerId, 0, 14))).isEqualTo(14);
        assertThat(newProducerId()).isNotEqualTo(producerId);
    }

    @Test
    void aResendOfAHeldBatchSchedulesNothingTwice() {
        long producerId = newProducerId();
        String delay = "x-delay=2s";
        WireBatch mixed = WireBatch.of(WireBatch.record("held 1", delay), WireBatch.record("plain"))
                .from(producerId, 0, 0);
        WireBatch held = WireBatch.of(WireBatch.record("held 2", delay)).from(producerId, 0, 2);
        List<Long> firstAnswers = List.of(append(mixed), append(held));

        tarry.restartAfter(Stop.SIGKILL);

        assertThat(List.of(append(mixed), append(held))).isEqualTo(firstAnswers);
        // If the timer had been stored twice, the second copy would be delivered before this record.
        append(WireBatch.of(WireBatch.record("last", delay)).from(producerId, 0, 3));
        assertThat(values(take(clients.reader(topic), 4))).containsExactly("plain", "held 1", "held 2", "last");
    }

    @Test
    void whatFellDueDuringAnOutageIsReleasedOnStart() {
        append(WireBatch.of(WireBatch.record("overdue", "x-delay=500ms"), WireBatch.record("not yet", "x-delay=1h")));
        long dueByMs = System.currentTimeMillis() + 500;
        tarry.process().close();
        await("the due time").until(() -> System.currentTimeMillis() > dueByMs);

        tarry.start();

        assertThat(values(take(clients.reader(topic), 1))).containsExactly("overdue");
    }

    @Test
    void everyStartRaisesTheLeaderEpochAndEachOldOneKeepsItsEnd() {
        append(WireBatch.of("a", "b"));
        tarry.restartAfter(Stop.SIGKILL);
        append(WireBatch.of("c"));
        tarry.restartAfter(Stop.SIGTERM);
        append(WireBatch.of("d", "e"));

        try (var wire = new Wire(tarry)) {
            var described = wire.call(metadata(topic.name()), MetadataResponseData.class)
                    .topics()
                    .find(topic.name());
            assertThat(described.partitions().get(0).leaderEpoch()).isEqualTo(2);
            assertThat(FetchResponses.batches(wire.fetch(fetch(topic, atOffset(0, 0)))))
                    .extracting(RecordBatch::partitionLeaderEpoch)
                    .containsExactly(0, 1, 2);
            assertThat(List.of(0, 1, 2, 3))
                    .map(epoch -> endOf(wire, epoch))
                    .map(end -> tuple(end.leaderEpoch(), end.endOffset()))
                    .containsExactly(tuple(0, 2L), tuple(1, 3L), tuple(2, 5L), tuple(-1, -1L));
            assertThat(List.of(1, 2, 3))
                    .map(epoch -> wire.fetch(fetch(topic, atOffset(0, 0).setCurrentLeaderEpoch(epoch))))
                    .map(answer -> Errors.forCode(
                            FetchResponses.partitions(answer).get(0).errorCode()))
                    .containsExactly(Errors.FENCED_LEADER_EPOCH, Errors.NONE, Errors.UNKNOWN_LEADER_EPOCH);
        }
    }

    private EpochEndOffset endOf(Wire wire, int leaderEpoch) {
        return wire.call(epochEnds(topic, epoch(0, leaderEpoch)), OffsetForLeaderEpochResponseData.class)
                .topics()
                .find(topic.name())
                .partitions()
                .get(0);
    }

    private long append(WireBatch batch) {
        try (var wire = new Wire(tarry)) {
            return wire.append(topic, batch);
        }
    }

    private long newProducerId() {
        try (var wire = new Wire(tarry)) {
            return wire.newProducerId();
        }
    }
}
