package io.tarry.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The archive, run as a user or the image would run it. */
class ArchiveIT {
    @AutoClose
    private static final UnpackedArchive ARCHIVE = new UnpackedArchive();

    private final Map<String, String> environment = new HashMap<>();
    private List<String> healthCheck;

    @BeforeEach
    void readDockerfile() throws IOException {
        Programs.require("curl");
        String dockerfile = Files.readString(ARCHIVE.home.resolve("Dockerfile"));
        Pattern.compile("(?m)^ENV (TARRY_\\w+)=(.*)")
                .matcher(dockerfile)
                .results()
                .forEach(variable -> environment.put(
                        variable.group(1),
                        variable.group(2)
                                .replace(
                                        "/var/lib/tarry",
                                        ARCHIVE.home.resolve("data").toString())
                                .replace("0.0.0.0", "127.0.0.1")
                                .replace("9092", "0")
                                .replace("9192", "" + Ports.reserve())));
        String check = Pattern.compile("HEALTHCHECK .* CMD (.*)")
                .matcher(dockerfile)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        healthCheck = List.of(new ObjectMapper().readValue(check, String[].class));
    }

    @Test
    void brokerPassesTheHealthCheckQuietly() {
        assertThat(ChildProcess.start(healthCheck, environment).awaitExit()).isOne();

        try (ChildProcess tarry = ARCHIVE.serve(environment)) {
            ChildProcess.start(healthCheck, environment).awaitSuccess();
            assertThat(tarry.terminate()).isZero();
            assertThat(tarry.stderr()).noneMatch(line -> line.contains("WARN"));
        }

        assertThat(ARCHIVE.home.resolve("data/commitlog")).isDirectory();
    }

    /** Java 17 takes no class from an archive if the path of its jar has a space, so this test has a path without one. */
    @Test
    void brokerStartsFromAnArchiveOfClassesInTheCache() throws IOException {
        try (var plain = new UnpackedArchive("plain")) {
            Path loaded = plain.cache.resolve("classes.log");
            environment.put("TARRY_OPTS", "-Xlog:class+load:file=" + loaded);
            environment.put("TARRY_LOG_DIRS", plain.home.resolve("data").toString());
            try (ChildProcess tarry = plain.serve(environment)) {
                assertThat(tarry.terminate()).isZero();
            }

            assertThat(Files.readAllLines(loaded))
                    .filteredOn(line -> line.contains(" io.tarry.store.Store "))
                    .singleElement()
                    .asString()
                    .endsWith("source: shared objects file");
        }
    }

    @Test
    void healthCheckPassesWhereClientsNeedBothACertificateAndAPassword() throws Exception {
        String pem = SelfSignedPem.write(ARCHIVE.cache.resolve("tls.pem")).toString();
        environment.putAll(Map.of(
                "TARRY_LISTENERS", "SASL_SSL://127.0.0.1:0",
                "TARRY_SSL_KEYSTORE_TYPE", "PEM",
                "TARRY_SSL_KEYSTORE_LOCATION", pem,
                "TARRY_SSL_TRUSTSTORE_TYPE", "PEM",
                "TARRY_SSL_TRUSTSTORE_LOCATION", pem,
                "TARRY_LISTENER_NAME_SASL_SSL_SSL_CLIENT_AUTH", "required",
                "TARRY_SASL_FIRST_USER", "admin",
                "TARRY_SASL_FIRST_PASSWORD", "admin-secret"));
        String curl =
                "curl -sk --noproxy '*' -o /dev/null -w '%{http_code}' -u admin:admin-secret https://127.0.0.1:$TARRY_HTTP_PORT/api/clock";

        try (ChildProcess tarry = ARCHIVE.serve(environment)) {
            ChildProcess.start(healthCheck, environment).awaitSuccess();

            assertThat(ChildProcess.start(List.of("bash", "-c", curl), environment)
                            .awaitSuccess())
                    .containsExactly("401");
            assertThat(ChildProcess.start(List.of("bash", "-c", curl + " --cert " + pem), environment)
                            .awaitSuccess())
                    .containsExactly("200");
        }
    }

    @Test
    void shellCompletesCommandsAndOptions() {
        String script = """
                PATH="$0/bin:$PATH"; source "$0/share/bash-completion/completions/tarry"
                try() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMP_LINE="$*"; _complete_tarry; echo "${COMPREPLY[*]}"; }
                try tarry bac; try tarry restore --drop""";

        assertThat(ChildProcess.start(List.of("bash", "-c", script, ARCHIVE.home.toString()))
                        .awaitSuccess())
                .map(String::strip)
                .containsExactly("backup", "--drop-due-before");
    }
}
