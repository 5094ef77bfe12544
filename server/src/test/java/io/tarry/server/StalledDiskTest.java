package io.tarry.server;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tarry.store.env.Environment;
import io.tarry.store.testing.StallingDisk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StalledDiskTest {
    private static final Duration LIMIT = Duration.ofSeconds(60);
    private static final TopicPartition ORDERS = new TopicPartition("orders", 0);

    private final StallingDisk disk = new StallingDisk();

    @Test
    void metadataAndCachedRecordsAreServedWhileAWriteWaitsForTheDisk(@TempDir Path folder) throws Exception {
        Environment system = Environment.system();
        // With one network thread, every client shares the thread that makes the stalled write.
        var settings = Map.of(
                "log.dirs",
                folder.toString(),
                "listeners",
                "PLAINTEXT://127.0.0.1:0",
                "http.port",
                "0",
                "num.network.threads",
                "1");
        try (var server =
                TarryServer.start(settings, new Environment(system.clock(), disk, system.runner(), system.heap()))) {

            Map<String, Object> client = Map.of(
                    "bootstrap.servers",
                    "127.0.0.1:" + server.listeners().get(0).port());
            try (var producer = new KafkaProducer<>(client, new StringSerializer(), new StringSerializer())) {
                producer.send(new ProducerRecord<>(ORDERS.topic(), 0, null, "cached"))
                        .get();
                disk.stall();
                Future<RecordMetadata> stalled;
                try {
                    stalled = producer.send(new ProducerRecord<>(ORDERS.topic(), 0, null, "stalled"));
                    await().atMost(LIMIT).until(() -> disk.waitingThreads() > 0);

                    assertThat(readAsNewConsumer(client)).containsExactly("cached");
                    assertThat(stalled).isNotDone();
                } finally {
                    disk.recover();
                }
                assertThat(stalled.get(LIMIT.toSeconds(), SECONDS).offset()).isEqualTo(1);
            }
        }
    }

    private static List<String> readAsNewConsumer(Map<String, Object> client) {
        try (var consumer = new KafkaConsumer<>(client, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(ORDERS));
            consumer.seekToBeginning(List.of(ORDERS));
            return consumer.poll(LIMIT).records(ORDERS).stream()
                    .map(ConsumerRecord::value)
                    .toList();
        }
    }
}
