package io.tarry.embedded;

import java.lang.reflect.InvocationTargetException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.LongSupplier;

/**
 * A Tarry broker that runs in this JVM, on a free port of the loopback interface. Several can run at once. Thread-safe.
 */
public final class EmbeddedTarry implements EmbeddedTarryBroker, AutoCloseable {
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
     * Starts a broker with these settings. If they give a folder as {@code log.dirs}, that folder is not deleted on
     * close.
     *
     * @throws IllegalArgumentException if a setting is unknown or wrong, or names a port or folder that cannot be used
     */
    public static EmbeddedTarry start(Map<String, String> settings) {
        return new EmbeddedTarry(withServerLoader(() ->
                ServerJars.LOADER.loadClass(SERVER).getConstructor(Map.class).newInstance(settings)));
    }

    @Override
    public String bootstrapServers() {
        return (String) withServerLoader(
                () -> server.getClass().getMethod("bootstrapServers").invoke(server));
    }

    @Override
    public Instant advance(Duration step) {
        return (Instant) withServerLoader(
                () -> server.getClass().getMethod("advance", Duration.class).invoke(server, step));
    }

    @Override
    public Clock clock() {
        var nowMs = (LongSupplier)
                withServerLoader(() -> server.getClass().getMethod("clockMs").invoke(server));
        InstantSource source = () -> Instant.ofEpochMilli(nowMs.getAsLong());
        return source.withZone(ZoneOffset.UTC);
    }

    @Override
    public List<PendingRecord> pending(String topic) {
        var records = (List<?>) withServerLoader(
                () -> server.getClass().getMethod("pending", String.class).invoke(server, topic));
        return records.stream()
                .map(fields -> PendingRecord.of((Map<?, ?>) fields))
                .toList();
    }

    @Override
    public void reset() {
        withServerLoader(() -> {
            server.getClass().getMethod("reset").invoke(server);
            return server;
        });
    }

    @Override
    public void close() {
        withServerLoader(() -> {
            ((AutoCloseable) server).close();
            return server;
        });
    }

    /**
     * Runs a call with the server's class loader as the context class loader. The broker's threads inherit that loader,
     * and its libraries use it to load their classes and services.
     */
    private static Object withServerLoader(Callable<Object> call) {
        Thread thread = Thread.currentThread();
        ClassLoader callerLoader = thread.getContextClassLoader();
        thread.setContextClassLoader(ServerJars.LOADER);
        try {
            return call.call();
        } catch (Exception e) {
            Throwable cause = e instanceof InvocationTargetException wrapper ? wrapper.getTargetException() : e;
            throw cause instanceof RuntimeException failure ? failure : new IllegalStateException(cause);
        } finally {
            thread.setContextClassLoader(callerLoader);
        }
    }
}
