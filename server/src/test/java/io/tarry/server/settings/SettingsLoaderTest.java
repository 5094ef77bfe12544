package io.tarry.server.settings;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Named.named;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class SettingsLoaderTest {
    private final SettingsLoader loader = new SettingsLoader(
            List.of(
                    new ConfigDef().define("log.dirs", ConfigDef.Type.STRING, "data", Importance.HIGH, ""),
                    new ConfigDef()
                            .define(
                                    "num.partitions",
                                    ConfigDef.Type.INT,
                                    1,
                                    ConfigDef.Range.atLeast(1),
                                    Importance.HIGH,
                                    "")),
            Map.of("log.dir", "log.dirs"));

    @TempDir
    Path folder;

    static Stream<Named<byte[]>> spellings() {
        String plain = "log.dirs=/srv/café x\nnum.partitions=3\n";
        return Stream.of(
                named("plain", plain.getBytes(UTF_8)),
                named("CRLF and a byte-order mark", ("\uFEFF" + plain.replace("\n", "\r\n")).getBytes(UTF_8)),
                named("UTF-16 with a mark", plain.getBytes(UTF_16)),
                named("UTF-16 without one", plain.getBytes(UTF_16LE)),
                named("Windows-1252", plain.getBytes(Charset.forName("windows-1252"))),
                named("spaces and upper case", " LOG.DIRS = /srv/café x \n\n\tNUM_PARTITIONS:\u00A03".getBytes(UTF_8)),
                named("quotes", "log.dirs=\"/srv/café x\" # here\nnum.partitions='3'".getBytes(UTF_8)),
                named("comments", "# a\\\nlog.dirs=/srv/café x # here\n! b\nnum.partitions=3".getBytes(UTF_8)),
                named("escapes", "log.dirs=/srv/\\\n  caf\\u00e9\\ x\nnum.partitions 3".getBytes(UTF_8)),
                named("an alias", plain.replace("log.dirs", "log.dir").getBytes(UTF_8)),
                named("a name and its alias", (plain + "log.dir=other").getBytes(UTF_8)));
    }

    @ParameterizedTest
    @MethodSource("spellings")
    void fileIsReadHoweverItWasSaved(byte[] content) throws Exception {
        loader.addFile(file(content));

        assertThat(loader.load().values()).isEqualTo(Map.of("log.dirs", "/srv/café x", "num.partitions", "3"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            num.partition=3    | The nearest known one is num.partitions.
            num.partitions=3k  | Give a whole number
            num.partitions=0   | must be at least 1
            [broker]           | Write key=value
            log.dirs=C:\\new   | Write it twice
            """)
    void wrongLineIsRefusedWithItsNumberAndRemedy(String line, String remedy) throws Exception {
        Path file = file(("# Settings\n" + line).getBytes(UTF_8));

        assertThatThrownBy(() -> {
                    loader.addFile(file);
                    loader.load();
                })
                .isInstanceOf(SettingsException.class)
                .hasMessageContainingAll("line 2 of " + file, remedy);
    }

    @Test
    void fileThatCannotBeSettingsIsRefused() throws Exception {
        Path huge = file(new byte[2_000_000]);

        assertThatThrownBy(() -> loader.addFile(huge)).hasMessageContaining("larger than 1 MiB");
        assertThatThrownBy(() -> loader.addFile(folder)).hasMessageContaining("a folder");
        assertThatThrownBy(() -> loader.addFile(folder.resolve("absent"))).hasMessageContaining("no such file");
    }

    @Test
    void variablesOfTheLauncherAndOfKubernetesAreNotSettings() throws Exception {
        loader.addEnvironment(Map.of(
                "TARRY_NUM_PARTITIONS", "4",
                "TARRY_OPTS", "-Xmx1g",
                "TARRY_PORT", "tcp://192.0.2.1:9092",
                "TARRY_PORT_9092_TCP_ADDR", "192.0.2.1",
                "TARRY_SERVICE_HOST", "192.0.2.1",
                "TARRY_HEADLESS_SERVICE_PORT_KAFKA", "9092",
                "HOME", "/home"));

        assertThat(loader.load().values()).isEqualTo(Map.of("num.partitions", "4"));
    }

    @Test
    void unknownVariableIsRefusedWithTheNearestVariable() {
        loader.addEnvironment(Map.of("TARRY_PARTITIONS", "4"));

        assertThatThrownBy(loader::load)
                .hasMessage("Unknown setting TARRY_PARTITIONS, from the environment."
                        + " The nearest known one is TARRY_NUM_PARTITIONS.");
    }

    @Test
    void everyProblemOfEverySourceIsReportedAtOnce() throws Exception {
        loader.addFile(file("[broker]\nlog.dirz=a\nnum.partitions=0\nssl.provider=Conscrypt".getBytes(UTF_8)));
        loader.addEnvironment(Map.of("TARRY_PARTITIONS", "4"));
        loader.addAssignments(List.of("listeners"), "--set");

        assertThatExceptionOfType(SettingsException.class)
                .isThrownBy(loader::load)
                .satisfies(e -> assertThat(e.problems()).hasSize(6))
                .withMessageContainingAll("line 1", "line 2", "line 3", "line 4", "TARRY_PARTITIONS", "--set");
    }

    @Test
    void fileOfSomethingElseGivesAHundredProblemsAtMost() throws Exception {
        loader.addFile(file("some words\n".repeat(50_000).getBytes(UTF_8)));

        assertThatExceptionOfType(SettingsException.class)
                .isThrownBy(loader::load)
                .satisfies(e -> assertThat(e.problems()).hasSize(101));
    }

    @Test
    void kafkasVariablesHaveNoEffectAndAreNamedWithoutTheirValues() throws Exception {
        loader.addEnvironment(Map.of(
                "KAFKA_NUM_PARTITIONS", "3",
                "KAFKA_CFG_LOG_DIRS", "/secret",
                "KAFKA_HEAP_OPTS", "-Xmx1g",
                "KAFKA_PROCESS_ROLES", "broker",
                "KAFKA_HOME", "/opt/kafka",
                "KAFKA_SERVICE_HOST", "192.0.2.1"));

        Settings settings = loader.load();

        assertThat(settings.values()).isEmpty();
        assertThat(settings.warnings())
                .containsExactly("Tarry reads only TARRY_* variables, so these have no effect:"
                        + " KAFKA_CFG_LOG_DIRS (use TARRY_LOG_DIRS), KAFKA_HEAP_OPTS (use TARRY_OPTS),"
                        + " KAFKA_NUM_PARTITIONS (use TARRY_NUM_PARTITIONS), KAFKA_PROCESS_ROLES.");
    }

    private Path file(byte[] content) throws IOException {
        return Files.write(folder.resolve("tarry.properties"), content);
    }
}
