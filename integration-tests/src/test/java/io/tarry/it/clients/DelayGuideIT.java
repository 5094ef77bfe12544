package io.tarry.it.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Kcat;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the recipes as docs/delay.md prints them, with only the broker's address and the topic changed. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DelayGuideIT {
    private static final Path INSTALLS = Build.DIRECTORY.resolve("clients");

    private final Http http = new Http(Ports.reserve());

    @AutoClose
    private final Tarry tarry = new Tarry()
            .withOptions("--test-clock", "--http-port", "" + http.port())
            .start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @ParameterizedTest
    @ValueSource(strings = {"Java", "Spring"})
    void jvm(String heading) throws IOException {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        run(heading, "Recipe.java", java, "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"));
    }

    @Test
    void kcat() throws IOException {
        try (var kcat = new Kcat(tarry)) {
            kcat.start("-L").awaitSuccess();
        }
        run("kcat", "recipe.sh", "sh", "-e");
    }

    @Test
    @Tag("installed-clients")
    void python() throws IOException {
        run("Python", "recipe.py", INSTALLS.resolve("conda/bin/python"));
    }

    @Test
    @Tag("installed-clients")
    void node() throws IOException {
        run("Node", "recipe.js", "env", "NODE_PATH=" + INSTALLS.resolve("node_modules"), "node");
    }

    @Test
    @Tag("installed-clients")
    void go() throws IOException {
        String libraries = "GOPATH=" + INSTALLS.resolve("debian/usr/share/gocode");
        run(
                "Go",
                "recipe.go",
                "env",
                libraries,
                "GO111MODULE=off",
                "CGO_ENABLED=0",
                "GOCACHE=" + INSTALLS.resolve("go-cache"),
                INSTALLS.resolve("conda/bin/go"),
                "run");
    }

    private void run(String heading, String fileName, Object... command) throws IOException {
        TestTopic topic = clients.newTopic(1);
        String guide = Files.readString(Build.LAUNCHER.resolveSibling("docs/delay.md"));
        String code = Pattern.compile("(?s)### " + heading + "\n.*?```\\w+\n(.*?)```")
                .matcher(guide)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        Path file = Files.writeString(
                Build.newFolder("recipe").resolve(fileName),
                code.replace("localhost:9092", tarry.address()).replace("timeouts", topic.name()));
        try (ChildProcess recipe = ChildProcess.start(Stream.concat(Stream.of(command), Stream.of(file))
                .map(Object::toString)
                .toList())) {
            recipe.awaitSuccess();
        }

        http.call("POST", "/api/clock/advance?by=25m", "");
        assertThat(clients.recordCount(topic)).isZero();
        http.call("POST", "/api/clock/advance?by=5m", "");
        assertThat(Clients.values(clients.readAll(topic))).containsExactly("close order-17");
    }
}
