package io.tarry.it;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ArchiveIT {
    @Test
    void archiveRunsFromAPathWithASpaceAsTheDockerfileWouldRunIt() throws IOException {
        Path home = Build.newFolder("with space");
        Path archive = Build.LAUNCHER.resolveSibling("server/target/tarry-" + Build.VERSION + ".tar.gz");
        ChildProcess.start(List.of("tar", "-xzf", archive.toString(), "-C", home.toString(), "--strip-components=1"))
                .awaitSuccess();
        String dockerfile = Files.readString(Build.LAUNCHER.resolveSibling("Dockerfile"));
        var environment = new HashMap<String, String>();
        Pattern.compile("(?m)^ENV (\\w+)=(.*)")
                .matcher(dockerfile)
                .results()
                .forEach(variable -> environment.put(
                        variable.group(1),
                        variable.group(2)
                                .replace("/var/lib/tarry", home.resolve("data").toString())
                                .replace("0.0.0.0", "127.0.0.1")
                                .replace("9092", "0")
                                .replace("9192", "" + Ports.reserve())));
        String check = Pattern.compile("HEALTHCHECK .* CMD (.*)")
                .matcher(dockerfile)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        List<String> healthCheck = List.of(new ObjectMapper().readValue(check, String[].class));
        assertThat(ChildProcess.start(healthCheck, environment).awaitExit()).isNotZero();

        try (ChildProcess tarry =
                ChildProcess.start(List.of(home.resolve("bin/tarry").toString(), "serve"), environment)) {
            await("the ready line")
                    .until(() -> !tarry.isAlive() || !tarry.stdout().isEmpty());
            ChildProcess.start(healthCheck, environment).awaitSuccess();
            assertThat(tarry.terminate()).isZero();
            assertThat(tarry.stderr()).noneMatch(line -> line.contains("WARN"));
        }
        assertThat(home.resolve("data/commitlog")).isDirectory();
        Build.delete(home);
    }
}
