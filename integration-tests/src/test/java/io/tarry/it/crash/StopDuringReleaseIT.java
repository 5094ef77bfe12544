package io.tarry.it.crash;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.Clients.values;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.Tarry.Stop;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.util.stream.IntStream;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StopDuringReleaseIT {
    private static final int RECORDS = 100_000;
    private static final int BATCH_RECORDS = 1_000;
    /** The records fall due in waves, so that some are still pending however fast the first are released. */
    private static final int WAVE_RECORDS = 20_000;

    private static final int FIRST_DELAY_MS = 1_500;
    private static final int WAVE_GAP_MS = 500;

    @AutoClose
    private final Tarry tarry =
            new Tarry().withSetting("log.segment.bytes=" + (1 << 20)).start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    private final TestTopic topic = clients.newTopic(1);

    @ParameterizedTest
    @EnumSource
    void eachOfAHundredThousandRecordsArrivesOnceAndInOrder(Stop stop) {
        try (var wire = new Wire(tarry)) {
            for (int first = 0; first < RECORDS; first += BATCH_RECORDS) {
                wire.append(topic, heldBatch(first));
            }
            var firstRelease =
                    fetch(topic, atOffset(0, 0).setPartitionMaxBytes(1)).setMaxWaitMs(TestTimeout.LIMIT_MS);
            assertThat(FetchResponses.batches(wire.fetch(firstRelease))).isNotEmpty();
        }

        tarry.restartAfter(stop);

        var received = take(clients.reader(topic, "max.poll.records=" + RECORDS), RECORDS);
        for (int i = 0; i < RECORDS; i++) {
            assertThat(received.get(i).offset() + ": " + received.get(i).value())
                    .isEqualTo(i + ": " + i);
        }
        // Any record that is still pending is overdue, so it would be delivered before this one.
        get(clients.producer().send(record(topic, "end", "x-delay=1ms")));
        var tail = clients.reader(topic);
        tail.seek(topic.partition(0), RECORDS);
        assertThat(values(take(tail, 1))).containsExactly("end");
        assumeTrue(received.get(RECORDS - 1).leaderEpoch().orElseThrow() > 0, "the release was over before the stop");
    }

    private static WireBatch heldBatch(int first) {
        String delay = "x-delay=" + (FIRST_DELAY_MS + first / WAVE_RECORDS * WAVE_GAP_MS);
        return WireBatch.of(IntStream.range(first, first + BATCH_RECORDS)
                .mapToObj(number -> WireBatch.record("" + number, delay))
                .toArray(SimpleRecord[]::new));
    }
}
