package io.tarry.it.backup;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Tarry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A folder for a backup, and the commands that use it. */
final class TestBackup implements AutoCloseable {
    final Path folder = Build.newFolder("backup");

    ChildProcess start(Http source, String options) {
        return source.tarry("backup --to " + folder + " " + options);
    }

    /** Takes a backup, and returns how many bytes that has copied. */
    long take(Http source) {
        return Long.parseLong(start(source, "--json --mb-per-second 0")
                .awaitSuccess()
                .get(0)
                .replaceAll(".*\"copiedBytes\":(\\d+).*", "$1"));
    }

    ChildProcess restore(Path dataFolder, String... options) {
        return Tarry.run(Stream.concat(
                        Stream.of("restore", "--from", folder.toString(), "--data-dir", dataFolder.toString()),
                        Stream.of(options))
                .toArray(String[]::new));
    }

    Path largestFile() throws IOException {
        try (Stream<Path> files = Files.list(folder.resolve("files"))) {
            return files.max(Comparator.comparingLong(file -> file.toFile().length()))
                    .orElseThrow();
        }
    }

    @Override
    public void close() {
        Build.delete(folder);
    }
}
