package io.tarry.it.store;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The broker on default settings, on a file system of 48 MiB that only it can see. */
class RealFullDiskIT {
    private static final String VALUE = "x".repeat(50_000);

    @AutoClose
    private final Tarry tarry = new Tarry().withSetting("log.retention.check.interval.ms=200");

    @AutoClose
    private Clients clients;

    @AutoClose
    private Wire wire;

    private TestTopic bulk;

    @BeforeEach
    void start() {
        tarry.withOwnDisk("48m").start();
        clients = new Clients(tarry);
        wire = new Wire(tarry);
        bulk = clients.newTopic(1);
    }

    private Errors produce(TestTopic topic) {
        return Errors.forCode(wire.produce(topic, 0, WireBatch.of(VALUE)).errorCode());
    }

    private void commitOffset(long offset) {
        get(clients.admin()
                .alterConsumerGroupOffsets("g", Map.of(bulk.partition(0), new OffsetAndMetadata(offset)))
                .all());
    }

    @Test
    void fullDiskRefusesOnlyProducersAndTheyResumeOnceRecordsAreDeleted() {
        TestTopic kept = clients.newTopic(1);
        TestTopic timers = clients.newTopic(1);
        for (int second = 1; second <= 8; second++) {
            get(clients.producer().send(record(timers, "due", "x-delay=" + second + "s")));
        }
        int rounds = 0;
        while (Stream.of(bulk, bulk, kept).allMatch(topic -> produce(topic) == Errors.NONE)) {
            rounds++;
        }

        assertThat(rounds * 3L * VALUE.length()).as("bytes accepted").isGreaterThan(24L << 20);
        assertThat(produce(bulk)).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
        await("the log's line").until(() -> !tarry.process().stderr().isEmpty());
        assertThat(tarry.process().stderr()).singleElement().asString().contains("Producers are refused");
        commitOffset(1);
        assertThat(Clients.take(clients.reader(timers), 8)).hasSize(8);

        get(clients.admin()
                .deleteRecords(Map.of(bulk.partition(0), RecordsToDelete.beforeOffset(-1)))
                .all());

        await("room").until(() -> produce(bulk) == Errors.NONE);
        assertThat(clients.readAll(kept)).hasSize(rounds);
    }

    @Test
    void brokerOutlivesAnotherProgramTakingTheLastByte() throws IOException {
        for (int i = 0; i < 400; i++) {
            assertThat(produce(bulk)).isEqualTo(Errors.NONE);
        }
        Path hog = Path.of(
                "/proc/" + tarry.process().pid() + "/root" + tarry.dataFolder().resolve("hog"));
        assertThatThrownBy(() -> Files.write(hog, new byte[48 << 20])).isInstanceOf(IOException.class);

        await("the refusal").until(() -> produce(bulk) == Errors.KAFKA_STORAGE_ERROR);
        commitOffset(1);
        assertThat(clients.readAll(bulk)).hasSizeGreaterThanOrEqualTo(400);
        get(clients.admin()
                .deleteRecords(Map.of(bulk.partition(0), RecordsToDelete.beforeOffset(-1)))
                .all());

        await("room").until(() -> produce(bulk) == Errors.NONE);
    }
}
