package io.tarry.embedded;

import java.lang.reflect.InvocationTargetException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.Callable;

/** A broker in this JVM, on a free port of the loopback interface. Several can run at once. Thread-safe. */
public final class EmbeddedTarry implements AutoCloseable {
    private static final String SERVER = "io.tarry.server.EmbeddedServer";

    private final Object server;

    private EmbeddedTarry(Object server) {
        this.server = server;
    }

    /** Starts a broker whose data is deleted when it is closed. */
    public static EmbeddedTarry start() {
        return start(Map.of());
    }

    /**
     * Starts a broker with these settings. A folder given as {@code log.dirs} is kept.
     *
     * @throws IllegalArgumentException if a setting is unknown or wrong, or names a port or folder that cannot be had
     */
    public static EmbeddedTarry start(Map<String, String> settings) {
        return new EmbeddedTarry(inside(() ->
                ServerJars.LOADER.loadClass(SERVER).getConstructor(Map.class).newInstance(settings)));
    }

    /** The value for a client's {@code bootstrap.servers}. */
    public String bootstrapServers() {
        return (String)
                inside(() -> server.getClass().getMethod("bootstrapServers").invoke(server));
    }

    /**
     * Skips time for delayed records, and returns once those that fell due can be read. Sessions, transactions and
     * retention keep real time.
     *
     * @return the time by which records now fall due
     */
    public Instant advance(Duration step) {
        return (Instant) inside(
                () -> server.getClass().getMethod("advance", Duration.class).invoke(server, step));
    }

    @Override
    public void close() {
        inside(() -> {
            ((AutoCloseable) server).close();
            return server;
        });
    }

    /** The broker's threads inherit the context loader, through which its libraries look for their parts. */
    private static Object inside(Callable<Object> call) {
        Thread thread = Thread.currentThread();
        ClassLoader users = thread.getContextClassLoader();
        thread.setContextClassLoader(ServerJars.LOADER);
        try {
            return call.call();
        } catch (Exception e) {
            Throwable cause = e instanceof InvocationTargetException wrapper ? wrapper.getTargetException() : e;
            throw cause instanceof RuntimeException failure ? failure : new IllegalStateException(cause);
        } finally {
            thread.setContextClassLoader(users);
        }
    }
}
