package io.tarry.bench.server;

import java.nio.file.Path;

/** Finds the programs of the JDK that runs the benchmarks. */
final class JdkTool {
    private JdkTool() {}

    static String path(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }
}
