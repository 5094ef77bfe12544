package io.tarry.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the command in its own JVM, to check what an operator sees. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class MainTest {
    @TempDir
    Path folder;

    private Process tarry;

    @AfterEach
    void stop() throws InterruptedException {
        tarry.destroyForcibly().waitFor();
    }

    @Test
    void versionIsTheProjects() throws Exception {
        run("--version");

        assertThat(tarry.inputReader(UTF_8).readLine()).matches("Tarry \\d+\\.\\d+\\.\\d+.*");
        assertThat(tarry.waitFor()).isZero();
    }

    @Test
    void servePrintsOneLineAnswersAndStopsCleanlyOnSigterm() throws Exception {
        run("serve", "--port", "0");
        String ready = tarry.inputReader(UTF_8).readLine();
        assertThat(ready).matches("Tarry \\S+ is ready on 127\\.0\\.0\\.1:[1-9]\\d*");

        int port = Integer.parseInt(ready.substring(ready.lastIndexOf(':') + 1));
        try (var socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.getOutputStream().write(HexFormat.of().parseHex("0000000a" + "0012" + "0000" + "0000002a" + "ffff"));
            var answer = new DataInputStream(socket.getInputStream());
            answer.skipNBytes(Integer.BYTES);
            assertThat(answer.readInt()).as("correlation id").isEqualTo(42);
            assertThat(answer.readShort()).as("error code").isZero();
        }
        // Process.destroy would close the streams too.
        tarry.toHandle().destroy();

        assertThat(tarry.waitFor()).isZero();
        assertThat(tarry.inputReader(UTF_8).lines()).isEmpty();
        assertThat(errorLines()).isEmpty();
    }

    @Test
    void portInUseIsReportedInOneLine() throws Exception {
        try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            run("serve", "--port", String.valueOf(taken.getLocalPort()));

            assertThat(errorLines()).singleElement().asString().contains("already in use");
            assertThat(tarry.waitFor()).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "serve --set listeners=SSL://:1, Set ssl.keystore.location",
        "serve --prt 1, Unknown option",
        "'serve --set a\nb=1', Unknown setting"
    })
    void wrongCommandLineIsOneLine(String arguments, String cause) throws Exception {
        run(arguments.split(" "));

        assertThat(errorLines()).singleElement().asString().contains(cause);
        assertThat(tarry.waitFor()).isEqualTo(2);
    }

    private void run(String... arguments) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.add("--enable-native-access=ALL-UNNAMED");
        if (Runtime.version().feature() >= 23) {
            command.add("--sun-misc-unsafe-memory-access=allow");
        }
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        command.addAll(List.of(arguments));
        var builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().clear();
        tarry = builder.start();
    }

    private List<String> errorLines() {
        return tarry.errorReader(UTF_8).lines().toList();
    }
}
