package io.tarry.it.store;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class StoreToolsIT {
    @AutoClose
    private final Tarry tarry = new Tarry().withSetting("log.segment.bytes=1048576");

    private ChildProcess store(String... arguments) {
        return Tarry.run(Stream.of(
                        List.of("store"),
                        List.of(arguments),
                        List.of("--data-dir", tarry.dataFolder().toString()))
                .flatMap(List::stream)
                .toArray(String[]::new));
    }

    @Test
    void operatorFindsDamageReadsAroundItAndRepairsIt() throws IOException {
        TestTopic topic;
        try (var clients = new Clients(tarry.start())) {
            topic = clients.createTopic("t", 1);
            Producer<String, String> producer = clients.producer();
            List.of("first", "victim", "last").forEach(value -> get(producer.send(record(topic, value))));
            get(producer.send(record(topic, "held", "x-delay=1h")));
            get(clients.admin()
                    .alterConsumerGroupOffsets("g", Map.of(topic.partition(0), new OffsetAndMetadata(2)))
                    .all());
        }
        ChildProcess whileRunning = store("verify");
        assertThat(whileRunning.awaitExit()).isEqualTo(1);
        assertThat(whileRunning.stderr()).singleElement().asString().contains("in use");
        assertThat(tarry.process().terminate()).isZero();
        assertThat(store("verify").awaitSuccess()).singleElement().asString().endsWith("No damage found.");
        assertThat(String.join("\n", store("dump", "--topic", "t").awaitSuccess()))
                .containsSubsequence("kind=TOPIC", "offset 1", "value=\"victim\"", "kind=TIMER", "value=\"held\"");

        Path segment = tarry.dataFolder().resolve("commitlog/00000000000000000000");
        byte[] bytes = Files.readAllBytes(segment);
        bytes[new String(bytes, StandardCharsets.ISO_8859_1).indexOf("victim")] ^= 1;
        Files.write(segment, bytes);

        for (String tool : List.of("verify", "dump", "repair")) {
            ChildProcess run = store(tool);
            assertThat(run.awaitExit()).as(tool).isEqualTo(1);
            assertThat(run.stdout() + "" + run.stderr()).contains(segment + " is damaged at byte", "100%");
        }
        assertThat(Files.readAllBytes(segment)).isEqualTo(bytes);
        assertThat(store("repair", "--drop-damaged").awaitSuccess()).contains("  t-0: offsets 1 to 1");
        assertThat(store("dump", "--json").awaitSuccess())
                .allMatch(line -> line.startsWith("{\"position\":"))
                .anyMatch(line -> line.contains("\"value\":\"held\""));
        try (var clients = new Clients(tarry.start())) {
            assertThat(Clients.values(Clients.take(clients.reader(topic), 2))).containsExactly("first", "last");
            assertThat(get(clients.admin().listConsumerGroupOffsets("g").partitionsToOffsetAndMetadata())
                            .values())
                    .extracting(OffsetAndMetadata::offset)
                    .containsExactly(2L);
        }
    }

    @Test
    void folderThatIsNotTarrysIsLeftAlone() {
        ChildProcess repair = store("repair");

        assertThat(repair.awaitExit()).isEqualTo(1);
        assertThat(repair.stderr()).singleElement().asString().contains("is not a data folder");
        assertThat(tarry.dataFolder()).isEmptyDirectory();
    }
}
