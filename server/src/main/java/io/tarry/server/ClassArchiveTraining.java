package io.tarry.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Utils;

/**
 * The training run for the JVM's class data sharing archive. It starts a broker on a free port and in a temporary
 * folder, and sends and receives a delayed record. The launcher runs it once for each build and archives the classes
 * that it loaded, so that later starts need not load them from jars.
 */
public final class ClassArchiveTraining {
    private static final String TOPIC = "rehearsal";

    private ClassArchiveTraining() {}

    public static void main(String[] arguments) throws Exception {
        Main.tuneLibraries();
        Preloader.start();
        Path folder = Files.createTempDirectory("tarry-rehearsal");
        var serve = new ServeCommand();
        Main.serveOnly(serve).parseArgs("serve", "--port=0", "--http-port=0", "--data-dir=" + folder);
        try {
            // Start twice, so that the second start loads the classes for recovery.
            for (int start = 0; start < 2; start++) {
                try (TarryServer server =
                        TarryServer.start(serve.loadSettings(Map.of()).values())) {
                    sendAndReceive(server.listeners().get(0).address());
                }
            }
        } finally {
            Utils.delete(folder.toFile());
        }
    }

    private static void sendAndReceive(String address) throws ExecutionException, InterruptedException {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", address, "auto.offset.reset", "earliest", "fetch.max.wait.ms", 10);
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
                var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            var record = new ProducerRecord<>(TOPIC, "key", "value");
            record.headers().add("x-delay", "1ms".getBytes(UTF_8));
            producer.send(record).get();
            consumer.assign(List.of(new TopicPartition(TOPIC, 0)));
            consumer.poll(Duration.ofSeconds(5));
        }
    }
}
