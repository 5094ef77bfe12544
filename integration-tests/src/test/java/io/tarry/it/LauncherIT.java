package io.tarry.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The options that the launcher gives the JVM, as the JVM itself reports them. */
class LauncherIT {
    private static final Pattern FLAG = Pattern.compile("(\\w+) += (\\S+)");

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"256m, 128, 42", "512m, 256, 85", "768m, 256, 85", "1g, 256, 85", "8g, 2048, 96"})
    void youngGenerationIsAtMostAThirdOfTheHeapAndAtMost96MiB(String memory, long heapMib, long youngMib)
            throws IOException {
        // This Java sees as little memory as it would in a container, and the launcher cannot tell from its options.
        Path java = Files.writeString(
                Files.createDirectory(folder.resolve("bin")).resolve("java"),
                "#!/bin/sh\nexec '%s/bin/java' -XX:MaxRAM=%s \"$@\"\n"
                        .formatted(System.getProperty("java.home"), memory));
        Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));

        Map<String, String> flags = flags(folder.toString(), "");

        assertThat(Long.parseLong(flags.get("MaxHeapSize")) >> 20).isEqualTo(heapMib);
        assertThat(Long.parseLong(flags.get("MaxNewSize")) >> 20).isEqualTo(youngMib);
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n", "\r\n", "\t"})
    void optionsMayBeSeparatedByAnyWhiteSpace(String space) {
        assertThat(flags(System.getProperty("java.home"), "-XX:+UseSerialGC" + space + "-Xmx64m" + space))
                .containsEntry("UseSerialGC", "true")
                .containsEntry("MaxHeapSize", "67108864");
    }

    @Test
    void collectorMayBeChosenInAFileOfOptions() throws IOException {
        Path file = Files.writeString(folder.resolve("jvm.options"), "# A small broker.\n-XX:+UseSerialGC\n");

        assertThat(flags(System.getProperty("java.home"), "@" + file)).containsEntry("UseSerialGC", "true");
    }

    private static Map<String, String> flags(String javaHome, String options) {
        ChildProcess tarry = ChildProcess.start(
                List.of(Build.LAUNCHER.toString(), "serve", "--version"),
                Map.of("JAVA_HOME", javaHome, "TARRY_OPTS", "-XX:+PrintFlagsFinal " + options));
        tarry.awaitSuccess();
        return tarry.stderr().stream()
                .flatMap(line -> FLAG.matcher(line).results().limit(1))
                .collect(Collectors.toMap((MatchResult flag) -> flag.group(1), flag -> flag.group(2)));
    }
}
