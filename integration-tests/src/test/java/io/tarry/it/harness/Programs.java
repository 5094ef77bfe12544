package io.tarry.it.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** Programs that some tests need. Such a test is skipped where its program is missing, unless the build requires them all. */
public final class Programs {
    private Programs() {}

    /** Returns where a program is on the PATH. */
    public static Path require(String name) {
        Optional<Path> found = Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
        String missing = name + " is not on the PATH";
        assumeTrue(found.isPresent() || Boolean.getBoolean("tarry.requirePrograms"), missing);
        return found.orElseThrow(() -> new AssertionError(missing));
    }
}
