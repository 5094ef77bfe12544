package io.tarry.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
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
    void closingLeavesNoThreadOrMapping() throws IOException {
        EmbeddedTarry.start().close();

        await().atMost(Duration.ofMinutes(1))
                .until(() -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getContextClassLoader() == ServerJars.LOADER
                                && thread.getName().startsWith("tarry")));
        Path mappings = Path.of("/proc/self/maps");
        if (Files.exists(mappings)) {
            assertThat(Files.readString(mappings)).doesNotContain("tarry-data-");
        }
    }

    @Test
    void aMisspelledSettingIsNamed() {
        assertThatThrownBy(() -> EmbeddedTarry.start(Map.of("num.partition", "3")))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("num.partitions");
    }
}
