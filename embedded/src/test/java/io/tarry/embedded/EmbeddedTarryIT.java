package io.tarry.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(TarryExtension.class)
@SuppressWarnings("FutureReturnValueIgnored") // A send that fails shows as a record that is missing.
class EmbeddedTarryIT {
    @Test
    void aMonthPassesAtOnceAndAnOpenTransactionOutlivesIt(EmbeddedTarry tarry) throws Exception {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                tarry.bootstrapServers(),
                "transactional.id",
                "t",
                "compression.type",
                "zstd",
                "group.id",
                "g",
                "auto.offset.reset",
                "earliest");
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
                var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            var record = new ProducerRecord<String, String>("trials", "expire");
            record.headers().add("x-delay", "30d".getBytes(UTF_8));
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(record).get();
            tarry.advance(Duration.ofDays(29));
            producer.commitTransaction();
            var partition = List.of(new TopicPartition("trials", 0));
            assertThat(consumer.endOffsets(partition).values())
                    .as("only the commit's marker")
                    .containsExactly(1L);

            tarry.advance(Duration.ofDays(1));
            assertThat(consumer.endOffsets(partition).values()).containsExactly(2L);
            consumer.subscribe(List.of("trials"));
            assertThat(consumer.poll(Duration.ofMinutes(1)))
                    .extracting(ConsumerRecord::value)
                    .containsExactly("expire");
        }
    }

    @Test
    void resetLetsTheNextTestStartCleanAndOnTheRealTime(EmbeddedTarry tarry) throws Exception {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", tarry.bootstrapServers(), "auto.offset.reset", "earliest");
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
                var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            Clock clock = tarry.clock();
            producer.send(record("daily", "x-deliver-every=1d", "x-delay-id=series", "x-delay-tag=user"));
            for (int i = 0; i < 2500; i++) {
                producer.send(record("far", "x-delay=100d"));
            }
            producer.flush();
            Instant advanced = tarry.advance(Duration.ofDays(30));
            assertThat(clock.instant()).isBetween(advanced, advanced.plusSeconds(60));
            List<PendingRecord> pending = tarry.pending("trials");
            assertThat(pending)
                    .hasSize(2501)
                    .first()
                    .isEqualTo(new PendingRecord(pending.get(0).due(), "series", List.of("user"), true, null, "daily"));
            assertThat(pending.get(0).due()).isBetween(advanced, advanced.plus(Duration.ofDays(1)));

            tarry.reset();

            assertThat(tarry.pending("trials")).isEmpty();
            assertThat(tarry.pending("unknown")).isEmpty();
            assertThat(clock.instant()).isBeforeOrEqualTo(Instant.now());
            Instant inAnHour = Instant.now().plus(Duration.ofHours(1));
            producer.send(record("in an hour", "x-deliver-at=" + inAnHour));
            producer.send(record("soon", "x-delay=10ms"));
            consumer.assign(List.of(new TopicPartition("trials", 0)));
            assertThat(consumer.poll(Duration.ofMinutes(1)))
                    .extracting(ConsumerRecord::value)
                    .containsExactly("soon");
            tarry.advance(Duration.ofMinutes(61));
            assertThat(consumer.poll(Duration.ofMinutes(1)))
                    .extracting(ConsumerRecord::value)
                    .containsExactly("in an hour");
        }
    }

    private static ProducerRecord<String, String> record(String value, String... headers) {
        var record = new ProducerRecord<String, String>("trials", value);
        for (String header : headers) {
            String[] parts = header.split("=", 2);
            record.headers().add(parts[0], parts[1].getBytes(UTF_8));
        }
        return record;
    }

    @Test
    void closingLeavesNoThreadFileOrMapping() throws Exception {
        Path self = Path.of("/proc/self");
        assumeTrue(Files.exists(self), "only Linux lists a process's files and mappings");
        String folder;
        try (var tarry = EmbeddedTarry.start(Map.of("http.port", "0"))) {
            aMonthPassesAtOnceAndAnOpenTransactionOutlivesIt(tarry);
            assertThat(brokersThreads()).isNotEmpty();
            String log = openFiles(self).stream()
                    .filter(file -> file.contains("tarry-data-"))
                    .findFirst()
                    .orElseThrow();
            folder = log.replaceFirst("(tarry-data-\\d+).*", "$1");
            assertThat(self.resolve("maps")).content().contains(folder);
        }
        assertThat(Path.of(folder)).doesNotExist();
        assertThat(self.resolve("maps")).content().doesNotContain(folder);
        assertThat(openFiles(self)).noneMatch(file -> file.startsWith(folder));
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(brokersThreads()).isEmpty());
    }

    /**
     * Returns the broker's threads. It leaves out the JDK's own daemon threads, which inherit the class loader of their
     * first user.
     */
    private static List<String> brokersThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getContextClassLoader() == ServerJars.LOADER)
                .map(Thread::getName)
                .filter(name -> !name.equals("CompletableFutureDelayScheduler"))
                .toList();
    }

    private static List<String> openFiles(Path process) throws IOException {
        var files = new ArrayList<String>();
        try (var descriptors = Files.newDirectoryStream(process.resolve("fd"))) {
            for (Path descriptor : descriptors) {
                files.add(descriptor.toFile().getCanonicalPath());
            }
        }
        return files;
    }

    @Test
    void aMisspelledSettingIsNamed() {
        assertThatThrownBy(() -> EmbeddedTarry.start(Map.of("num.partition", "3")))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("num.partitions");
    }
}
