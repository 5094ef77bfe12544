package io.tarry.it.clients;

import static io.tarry.it.harness.Clients.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClientsIT {
    private static final String INSTALLED = "installed-clients";
    private static final Path PROGRAMS = Build.DIRECTORY.resolveSibling("src/test/clients");
    private static final Path INSTALLS = Build.DIRECTORY.resolve("clients");

    private final RunningBroker tarry = Tarry.shared();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @Test
    void currentJava() {
        producesDelaysAndResumes(ProgramClient.java(System.getProperty("java.class.path"), JavaProgram.class));
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.1.1", "2.8.2", "3.9.1"})
    void oldJava(String version) {
        Path jars = Build.DIRECTORY.resolve("old-clients");
        String classPath = Stream.of(
                        jars.resolve("kafka-clients-" + version + ".jar"),
                        jars.resolve("slf4j-api.jar"),
                        Build.DIRECTORY.resolve("test-classes"))
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator));

        producesDelaysAndResumes(ProgramClient.java(classPath, JavaProgram.class));
    }

    @Test
    void spring() {
        producesDelaysAndResumes(ProgramClient.java(System.getProperty("java.class.path"), SpringProgram.class));
    }

    @Test
    void kcat() {
        producesDelaysAndResumes(new KcatClient());
    }

    @Test
    @Tag(INSTALLED)
    void kafkaPython() {
        producesDelaysAndResumes(
                ProgramClient.of(installed("conda/bin/python"), PROGRAMS.resolve("kafka-python/client.py")));
    }

    @Test
    @Tag(INSTALLED)
    void kafkaJs() {
        producesDelaysAndResumes(new ProgramClient(
                List.of("node", PROGRAMS.resolve("kafkajs/client.js").toString()),
                Map.of("NODE_PATH", installed("node_modules").toString())));
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.1.0", "2.8.0", "latest"})
    @Tag(INSTALLED)
    void sarama(String assumedKafka) {
        producesDelaysAndResumes(ProgramClient.of(installed("sarama"), assumedKafka));
    }

    @Test
    @Tag(INSTALLED)
    void kafkaGo() {
        producesDelaysAndResumes(ProgramClient.of(installed("kafka-go")));
    }

    private void producesDelaysAndResumes(ClientLibrary client) {
        TestTopic topic = clients.newTopic(1);
        String group = uniqueName("group");

        client.produce(tarry, topic.name(), "1h", List.of("not yet"));
        client.produce(tarry, topic.name(), "", List.of("a", "b"));
        assertThat(client.consume(tarry, topic.name(), group, 2)).containsExactly("a", "b");

        client.produce(tarry, topic.name(), "200ms", List.of("later"));
        assertThat(client.consume(tarry, topic.name(), group, 1))
                .as("after the committed offset")
                .containsExactly("later");
        assertThat(clients.recordCount(topic)).isEqualTo(3);
    }

    private static Path installed(String name) {
        Path path = INSTALLS.resolve(name);
        assertThat(path).as("installed by .ci/install-clients").exists();
        return path;
    }
}
