package io.tarry.it.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Kcat;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Runs the shell blocks of docs/schedules.md in order. The lines of each block that start with "# >" must be what it prints. */
class SchedulesGuideIT {
    private static final Pattern SHELL_BLOCK = Pattern.compile("(?s)```sh\n(.*?)```");
    private static final String OUTPUT_MARK = "# > ";

    private final Http http = new Http(Ports.reserve());

    @AutoClose
    private final Tarry tarry = new Tarry()
            .withOptions("--test-clock", "--http-port", "" + http.port())
            .start();

    @Test
    void recipesPrintWhatTheGuideSays() throws IOException {
        try (var kcat = new Kcat(tarry)) {
            kcat.start("-L").awaitSuccess();
        }
        String guide = Files.readString(Build.LAUNCHER.resolveSibling("docs/schedules.md"));
        List<String> blocks = SHELL_BLOCK
                .matcher(guide)
                .results()
                .map(block -> block.group(1))
                .toList();

        assertThat(blocks).hasSizeGreaterThan(4).allSatisfy(block -> {
            List<String> expected = block.lines()
                    .filter(line -> line.startsWith(OUTPUT_MARK))
                    .map(line -> line.substring(OUTPUT_MARK.length()))
                    .toList();
            assertThat(run(block)).isEqualTo(expected);
        });
    }

    private List<String> run(String block) {
        String script = "tarry() { '%s' \"$@\" --url localhost:%d; }\n".formatted(Build.LAUNCHER, http.port())
                + block.replace("./tarry", "tarry")
                        .replace("localhost:9092", tarry.address())
                        .replace("localhost:9192", "localhost:" + http.port());
        try (ChildProcess shell = ChildProcess.start(List.of("sh", "-ec", script))) {
            return shell.awaitSuccess();
        }
    }
}
