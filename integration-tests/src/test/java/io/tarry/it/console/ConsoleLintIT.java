package io.tarry.it.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Programs;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Runs the formatter check and the linter on the console's scripts and style sheets. */
class ConsoleLintIT {
    @Test
    void biomeFindsNothing() {
        String root = Build.LAUNCHER.getParent().toString();
        var command = List.of(
                Programs.require("biome").toString(),
                "ci",
                "--error-on-warnings",
                "--colors=off",
                "--config-path=" + root,
                root + "/server/src");

        try (ChildProcess biome = ChildProcess.start(command)) {
            assertThat(biome.awaitSuccess()).anyMatch(line -> line.matches("Checked [1-9]\\d+ files.*"));
        }
    }
}
