package io.tarry.testcontainers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.images.builder.ImageFromDockerfile;

class TarryContainerIT {
    private static final Path CHECKOUT =
            Path.of(System.getProperty("tarry.checkout")).normalize();
    private static final String ARCHIVE = "server/target/tarry-" + System.getProperty("tarry.version") + ".tar.gz";

    @Test
    void containerDeliversAMonthsDelayAtOnce() {
        assumeTrue(DockerClientFactory.instance().isDockerAvailable(), "there is no Docker engine");
        String image = new ImageFromDockerfile()
                .withFileFromPath("Dockerfile", CHECKOUT.resolve("Dockerfile"))
                .withFileFromPath(ARCHIVE, CHECKOUT.resolve(ARCHIVE))
                .get();
        try (var tarry = new TarryContainer(image)) {
            tarry.start();
            assertThatAMonthPasses(tarry.getBootstrapServers(), tarry::advance);
        }
    }

    @Test
    void containersCommandAndSettingsDoTheSameAsAPlainProcess(@TempDir Path folder) throws IOException {
        Process tar = new ProcessBuilder(
                        "tar",
                        "-xzf",
                        CHECKOUT.resolve(ARCHIVE).toString(),
                        "-C",
                        folder.toString(),
                        "--strip-components=1")
                .start();
        assertThat(tar.onExit().join().exitValue()).isZero();
        var container = new TarryContainer("tarry");
        int port = freePort();
        int httpPort = freePort();
        Path settings = folder.resolve("tarry.properties");
        Path output = folder.resolve("output");
        UnaryOperator<String> onThisHost = text -> text.replace(":" + TarryContainer.NETWORK_PORT, ":0")
                .replace(":" + TarryContainer.HOST_PORT, ":" + port)
                .replace("0.0.0.0", "127.0.0.1")
                .replace(TarryContainer.SETTINGS_FILE, "'" + settings + "'")
                .replace(TarryContainer.LAUNCHER, "'" + folder.resolve("bin/tarry") + "'");
        var builder = new ProcessBuilder("bash")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        Stream.of(container.getCommandParts()).map(onThisHost).forEach(builder.command()::add);
        container.getEnvMap().forEach((name, value) -> builder.environment().put(name, onThisHost.apply(value)));
        builder.environment().put("TARRY_HTTP_PORT", "" + httpPort);

        Process process = builder.start();
        try {
            Files.writeString(settings, TarryContainer.settings("localhost", port));
            await().atMost(Duration.ofMinutes(1))
                    .untilAsserted(() -> assertThat(output).content().contains(" is ready on "));
            assertThatAMonthPasses(
                    "localhost:" + port,
                    step -> TarryContainer.advance(URI.create("http://localhost:" + httpPort), step));
        } finally {
            process.destroyForcibly().onExit().join();
        }
    }

    private static void assertThatAMonthPasses(String address, java.util.function.Consumer<Duration> advance) {
        Map<String, Object> settings = Map.of("bootstrap.servers", address, "auto.offset.reset", "earliest");
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
                var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            var record = new ProducerRecord<String, String>("trials", "expire");
            record.headers().add("x-delay", "30d".getBytes(UTF_8));
            assertThat(producer.send(record)).succeedsWithin(Duration.ofMinutes(1));
            var partition = List.of(new TopicPartition("trials", 0));
            assertThat(consumer.endOffsets(partition).values()).containsExactly(0L);

            advance.accept(Duration.ofDays(30));
            consumer.assign(partition);
            assertThat(consumer.poll(Duration.ofMinutes(1)))
                    .extracting(ConsumerRecord::value)
                    .containsExactly("expire");
        }
    }

    private static int freePort() throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
