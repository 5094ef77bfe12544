package io.tarry.it.store;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.io.File;
import java.time.Duration;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Real threads and real mappings: a read after an unmap would crash this broker. */
class CleaningUnderLoadIT {
    private static final int KEYS = 50;
    private static final int RECORDS = 30_000;

    @AutoClose
    private final Tarry tarry = new Tarry()
            .withSetting("log.segment.bytes=1048576")
            .withSetting("log.retention.check.interval.ms=20")
            .start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @Test
    void consumersReadFromTheStartAgainAndAgainWhileTheLogIsCleanedUnderThem() {
        TestTopic table = clients.newTopic(1, "cleanup.policy=compact", "max.compaction.lag.ms=50");
        TestTopic stream = clients.newTopic(2, "retention.ms=50");
        Producer<String, String> producer = clients.producer("batch.size=2000");
        Consumer<String, String> tableReader = clients.reader(table, "fetch.max.wait.ms=10");
        Consumer<String, String> streamReader =
                clients.reader(stream, "auto.offset.reset=earliest", "fetch.max.wait.ms=10");
        int read = 0;
        for (int i = 0; i < RECORDS; i++) {
            var unused = producer.send(new ProducerRecord<>(table.name(), "k" + i % KEYS, "" + i));
            unused = producer.send(new ProducerRecord<>(stream.name(), "x".repeat(500)));
            if (i % 200 == 0) {
                for (ConsumerRecord<String, String> record : tableReader.poll(Duration.ofMillis(20))) {
                    assertThat(record.value()).isEqualTo("" + record.offset());
                    read++;
                }
                streamReader.poll(Duration.ZERO);
            }
            if (i % 1000 == 0) {
                tableReader.seekToBeginning(table.partitions());
            }
        }
        get(producer.send(new ProducerRecord<>(table.name(), "k0", "" + RECORDS)));

        assertThat(read).isPositive();
        await("the log to shrink").until(() -> bytesIn("commitlog") < 3 << 20);
        await("compaction").untilAsserted(() -> {
            try (Consumer<String, String> reader = clients.reader(table)) {
                assertThat(Clients.take(reader, KEYS).get(0).offset()).isEqualTo(RECORDS - KEYS + 1);
            }
        });
        assertThat(tarry.process().terminate()).isZero();
        assertThat(tarry.process().stderr()).isEmpty();
        Tarry.run("store", "verify", "--data-dir", tarry.dataFolder().toString())
                .awaitSuccess();
    }

    private long bytesIn(String folder) {
        return Stream.of(tarry.dataFolder().resolve(folder).toFile().listFiles())
                .mapToLong(File::length)
                .sum();
    }
}
