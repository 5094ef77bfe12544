package io.tarry.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.server.settings.SettingsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class ServeCommandTest {
    @Test
    void flagsOverrideTheEnvironmentWhichOverridesTheFile(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("tarry.properties"), """
                socket.request.max.bytes=1
                num.network.threads=1
                connections.max.idle.ms=1
                log.dirs=file
                """);
        var environment =
                Map.of("TARRY_NUM_NETWORK_THREADS", "2", "TARRY_CONNECTIONS_MAX_IDLE_MS", "2", "TARRY_LOG_DIR", "env");

        assertThat(settings(
                        environment,
                        "--set",
                        "connections.max.idle.ms=3",
                        "--data-dir",
                        "flag",
                        "--config",
                        file.toString()))
                .isEqualTo(Map.of(
                        "socket.request.max.bytes", "1",
                        "num.network.threads", "2",
                        "connections.max.idle.ms", "3",
                        "log.dirs", "flag"));
    }

    @Test
    void portFlagChangesOnlyThePortOfTheOneListener() throws Exception {
        assertThat(settings(Map.of(), "--port", "1")).containsEntry("listeners", "PLAINTEXT://127.0.0.1:1");
        assertThat(settings(Map.of("TARRY_LISTENERS", "PLAINTEXT://[::1]:9"), "--port", "1"))
                .containsEntry("listeners", "PLAINTEXT://[::1]:1");
    }

    @Test
    void portFlagAppliesToTheListenerThatIsNotTheControllers() throws Exception {
        var environment = Map.of(
                "TARRY_LISTENERS", "PLAINTEXT://127.0.0.1:9,CONTROLLER://127.0.0.1:10",
                "TARRY_CONTROLLER_LISTENER_NAMES", "CONTROLLER",
                "TARRY_BROKER_ID", "0");

        assertThat(settings(environment, "--port", "1"))
                .isEqualTo(Map.of("listeners", "PLAINTEXT://127.0.0.1:1", "node.id", "0"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --port 70000                      | from 0 to 65535
            --set port=1                      | The nearest known one is listeners.
            --set listeners                   | takes key=value
            --data-dir a,b                    | from --data-dir. Tarry keeps one log
            --port 1 --set listeners=TLS://:2 | from --set. TLS is not a protocol
            --port 1 --set listeners=PLAINTEXT://:2,B://:3 --set listener.security.protocol.map=B:PLAINTEXT | cannot choose
            """)
    void wrongFlagIsRefusedWithItsRemedy(String flags, String remedy) {
        assertThatThrownBy(() -> settings(Map.of(), flags.split(" ")))
                .isInstanceOf(SettingsException.class)
                .hasMessageContaining(remedy);
    }

    @Test
    void dataFolderDefaultsToDataAndMayBeginWithATilde() {
        assertThat(ServerConfig.of(Map.of()).dataDir()).isEqualTo(Path.of("./data"));
        assertThat(ServerConfig.of(Map.of("log.dirs", "~/tarry")).dataDir())
                .isEqualTo(Path.of(System.getProperty("user.home"), "tarry"));
    }

    private static Map<String, String> settings(Map<String, String> environment, String... flags)
            throws SettingsException {
        var serve = new ServeCommand();
        new CommandLine(serve.spec()).parseArgs(flags);
        return serve.loadSettings(environment).values();
    }
}
