package io.tarry.bench.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Fetches the jars of a program that Tarry is compared with. They are kept out of the build, because their versions would clash. */
final class PeerJars {
    private PeerJars() {}

    /** Returns the class path that the Maven project in {@code benchmarks/PROJECT} lists. Maven's files go into {@code scratch}. */
    static String classPathOf(String project, Path scratch) throws IOException, InterruptedException {
        Path classPath = scratch.resolve("classpath");
        Path output = scratch.resolve("maven-output");
        Process maven = new ProcessBuilder(
                        "mvn",
                        "-B",
                        "-q",
                        "-f",
                        BrokerProcess.ROOT
                                .resolve("benchmarks")
                                .resolve(project)
                                .toString(),
                        "dependency:build-classpath",
                        "-Dmdep.outputFile=" + classPath)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        if (maven.waitFor() != 0) {
            throw new IOException("Maven cannot fetch the jars of " + project + ":\n" + Files.readString(output));
        }
        return Files.readString(classPath);
    }
}
