package io.tarry.embedded;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarFile;

/**
 * Unpacks the server's nested jars once per JVM, and loads them in a class loader that shares only the JDK with the
 * user's code.
 */
final class ServerJars {
    /** The server's logging configuration recognises an embedded broker by this name. */
    private static final String LOADER_NAME = "tarry-embedded";

    static final ClassLoader LOADER = unpack();

    private ServerJars() {}

    private static ClassLoader unpack() {
        try {
            Path folder = Files.createTempDirectory("tarry-jars-");
            folder.toFile().deleteOnExit();
            Files.createDirectory(folder.resolve("lib")).toFile().deleteOnExit();
            Path server = unpack("tarry.jar", folder);
            try (var jar = new JarFile(server.toFile())) {
                for (String library : jar.getManifest()
                        .getMainAttributes()
                        .getValue("Class-Path")
                        .split(" ", -1)) {
                    unpack(library, folder);
                }
            }
            return new URLClassLoader(
                    LOADER_NAME, new java.net.URL[] {server.toUri().toURL()}, ClassLoader.getPlatformClassLoader());
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Tarry cannot unpack itself. Point java.io.tmpdir at a folder with room.", e);
        }
    }

    private static Path unpack(String name, Path folder) throws IOException {
        Path file = folder.resolve(name);
        file.toFile().deleteOnExit();
        try (InputStream in = requireNonNull(ServerJars.class.getResourceAsStream("server/" + name), name)) {
            Files.copy(in, file);
        }
        return file;
    }
}
