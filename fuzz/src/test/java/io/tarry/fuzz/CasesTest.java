package io.tarry.fuzz;

import io.tarry.protocol.FramingFuzz;
import io.tarry.server.http.HttpFuzz;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each fuzz target on its saved cases: the seed inputs, and every input that has found a bug. */
class CasesTest {
    private static final Map<String, Target> TARGETS = Map.of(
            "framing",
            FramingFuzz::fuzzerTestOneInput,
            "accepted",
            AcceptedFuzz::fuzzerTestOneInput,
            "batch",
            BatchFuzz::fuzzerTestOneInput,
            "delay-headers",
            DelayHeadersFuzz::fuzzerTestOneInput,
            "recovery",
            RecoveryFuzz::fuzzerTestOneInput,
            "settings",
            SettingsFuzz::fuzzerTestOneInput,
            "http",
            HttpFuzz::fuzzerTestOneInput);

    private interface Target {
        void run(byte[] input) throws IOException;
    }

    static List<Path> cases() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("cases"))) {
            return files.filter(Files::isRegularFile).sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void inputIsTakenOrRefusedCleanly(Path file) throws IOException {
        TARGETS.get(file.getParent().getFileName().toString()).run(Files.readAllBytes(file));
    }
}
