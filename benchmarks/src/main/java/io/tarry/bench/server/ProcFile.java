package io.tarry.bench.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads amounts of memory from files in Linux's {@code /proc}. */
final class ProcFile {
    private ProcFile() {}

    static long bytes(Path file, String field) throws IOException {
        String line = Files.readAllLines(file).stream()
                .filter(each -> each.startsWith(field + ":"))
                .findAny()
                .orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) * 1024;
    }
}
