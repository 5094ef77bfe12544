package io.tarry.it;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Kcat;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.SharedKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Runs the README's commands as they are written, but for the port. Maven's are the build that runs this test. */
class ReadmeIT {
    private static final Path CHECKOUT = Build.LAUNCHER.getParent();

    @Test
    void quickStartPrintsNowAndThenLater() throws IOException {
        int port = Ports.reserve();
        List<String> blocks = blocks().subList(0, 2).stream()
                .map(block -> block.replace("9092", "" + port))
                .toList();

        assertThat(runInTwoTerminals(blocks, port, "later")).containsExactly("now", "later");
    }

    @Test
    void besideKafkaTheRecordArrivesInItsTarget() throws IOException {
        try (var clients = new Clients(SharedKafka.BROKER)) {
            clients.createTopic("orders", 2);
            List<String> blocks = blocks().subList(2, 4).stream()
                    .map(block -> block.replace("kafka:9092", SharedKafka.BROKER.address()))
                    .toList();

            assertThat(runInTwoTerminals(blocks, Ports.reserve(), "close")).containsExactly("close");
        }
    }

    /** The first block starts the broker. Returns what the second has printed by the time of its last expected line. */
    private static List<String> runInTwoTerminals(List<String> blocks, int port, String lastLine) {
        Kcat.requireInstalled();
        Map<String, String> environment = Map.of(
                "CHECKOUT",
                CHECKOUT.toString(),
                "TARRY_LISTENERS",
                "PLAINTEXT://localhost:" + port,
                "TARRY_HTTP_PORT",
                "0",
                "TARRY_LOG_DIRS",
                Build.newFolder("data").toString());
        var terminals = new ArrayList<ChildProcess>();
        try {
            for (String block : blocks) {
                ChildProcess terminal =
                        ChildProcess.start(List.of("bash", "-ec", "cd \"$CHECKOUT\"\n" + block), environment);
                terminals.add(terminal);
                await("the ready line, or the delayed record")
                        .until(() -> !terminal.isAlive()
                                || terminal.stdout().stream()
                                        .anyMatch(line -> line.equals(lastLine) || line.contains(" is ready on ")));
            }
            return terminals.get(1).stdout();
        } finally {
            terminals.forEach(ReadmeIT::close);
        }
    }

    private static void close(ChildProcess terminal) {
        ProcessHandle.of(terminal.pid()).stream()
                .flatMap(ProcessHandle::descendants)
                .forEach(ProcessHandle::destroyForcibly);
        terminal.close();
    }

    @Test
    void everyOtherCommandIsThisBuild() throws IOException {
        assertThat(blocks().stream().skip(4)).containsExactly("mvn verify\n");
    }

    private static List<String> blocks() throws IOException {
        return Pattern.compile("(?s)```sh\n(.*?)```")
                .matcher(Files.readString(CHECKOUT.resolve("README.md")))
                .results()
                .map(block -> block.group(1))
                .toList();
    }
}
