package io.tarry.it.harness;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** What Maven tells the tests about the build, and their scratch space inside it. */
public final class Build {
    public static final String VERSION = property("tarry.version");
    public static final Path LAUNCHER = Path.of(property("tarry.launcher")).normalize();
    public static final Path DIRECTORY = Path.of(property("tarry.buildDirectory"));

    private Build() {}

    /** A new, empty folder under {@code target/scratch}. */
    public static Path newFolder(String name) {
        try {
            return Files.createTempDirectory(Files.createDirectories(DIRECTORY.resolve("scratch")), name + "-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void delete(Path folder) {
        try (Stream<Path> tree = Files.walk(folder)) {
            for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String property(String name) {
        return requireNonNull(System.getProperty(name), name + " is not set. Run these tests with mvn verify.");
    }
}
