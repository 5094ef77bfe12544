package io.tarry.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Programs;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks the unit, the compose files, the alerts and the dashboard in the archive, each with its own tool. */
@Tag("deploy-tools")
class DeployFilesIT {
    @AutoClose
    private static final UnpackedArchive ARCHIVE = new UnpackedArchive();

    private static final ObjectMapper JSON = new ObjectMapper();

    private final Path deploy = ARCHIVE.home.resolve("deploy");

    @Test
    void systemdFindsNothingWrongWithTheUnit() throws IOException {
        Path installed = Files.createSymbolicLink(ARCHIVE.cache.resolve("installed"), ARCHIVE.home);
        Path unit = Files.writeString(
                ARCHIVE.cache.resolve("tarry.service"),
                Files.readString(deploy.resolve("tarry.service")).replace("/opt/tarry", installed.toString()));

        ChildProcess verify = run("systemd-analyze", "verify", unit.toString());

        assertThat(verify.stderr())
                .as("warnings, such as of a misspelled key")
                .noneMatch(line -> line.contains("tarry"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"docker-compose.yml", "deploy/cluster-compose.yml"})
    void eachServiceHasADockerfileAndBuildsAnImageOfItsOwn(String file) throws IOException {
        JsonNode services = JSON.readTree(String.join(
                        "\n",
                        run("docker-compose", "-f", ARCHIVE.home.resolve(file).toString(), "config", "--format", "json")
                                .stdout()))
                .path("services");

        assertThat(services)
                .isNotEmpty()
                .allSatisfy(service -> assertThat(
                                Path.of(service.at("/build/context").asText(), "Dockerfile"))
                        .exists());
        assertThat(services.findValuesAsText("image")).doesNotHaveDuplicates();
    }

    @Test
    void alertsAreValidAndNoticeATargetThatIsDown() throws IOException {
        Path cases = deploy.resolve("alerts-test.yml");
        try (InputStream in = DeployFilesIT.class.getResourceAsStream("/deploy/alerts-test.yml")) {
            Files.copy(in, cases);
        }

        assertThat(run(
                                "promtool",
                                "check",
                                "rules",
                                "--lint-fatal",
                                deploy.resolve("alerts.yml").toString())
                        .stdout())
                .anyMatch(line -> line.contains("SUCCESS"));
        assertThat(run("promtool", "test", "rules", cases.toString()).stdout())
                .anyMatch(line -> line.contains("SUCCESS"));
    }

    @Test
    void everyQueryOfTheDashboardIsValid() throws IOException {
        List<String> queries =
                JSON.readTree(deploy.resolve("grafana-dashboard.json").toFile()).findValuesAsText("expr");
        List<Map<String, String>> rules = IntStream.range(0, queries.size())
                .mapToObj(n ->
                        Map.of("record", "query" + n, "expr", queries.get(n).replace("$__rate_interval", "5m")))
                .toList();
        Path file = ARCHIVE.cache.resolve("queries.yml");
        JSON.writeValue(file.toFile(), Map.of("groups", List.of(Map.of("name", "dashboard", "rules", rules))));

        assertThat(queries).isNotEmpty();
        assertThat(run("promtool", "check", "rules", file.toString()).stdout())
                .anyMatch(line -> line.contains("SUCCESS: " + queries.size() + " rules"));
    }

    private static ChildProcess run(String program, String... arguments) {
        ChildProcess process = ChildProcess.start(
                Stream.concat(Stream.of(Programs.require(program).toString()), Stream.of(arguments))
                        .toList());
        process.awaitSuccess();
        return process;
    }
}
