package io.tarry.server;

import io.tarry.broker.Broker;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.server.http.HttpConfig;
import io.tarry.server.ops.TestClock;
import io.tarry.server.ops.TestControls;
import io.tarry.server.settings.Settings;
import io.tarry.server.settings.SettingsException;
import io.tarry.server.settings.SettingsLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.utils.Utils;

/**
 * The entry point for the embedded module, which calls it by reflection from another class loader. Its signatures may
 * therefore use only JDK types.
 */
public final class EmbeddedServer implements AutoCloseable {
    private static final Map<String, String> DEFAULTS = Map.of(
            TransportConfig.LISTENERS,
            "PLAINTEXT://127.0.0.1:0",
            HttpConfig.PORT,
            "-1",
            ServerConfig.TEST_CLOCK,
            "true");

    private final Path scratch;
    private final TarryServer server;
    private boolean closed;

    public EmbeddedServer(Map<String, String> given) throws IOException {
        scratch = Files.createTempDirectory("tarry-data-");
        try {
            var loader = new SettingsLoader(TarryServer.definitions(), ServerConfig.ALIASES);
            loader.add(ServerConfig.LOG_DIRS, scratch.toString(), "the embedded defaults");
            for (var setting : DEFAULTS.entrySet()) {
                loader.add(setting.getKey(), setting.getValue(), "the embedded defaults");
            }
            for (var setting : given.entrySet()) {
                loader.add(setting.getKey(), setting.getValue(), "EmbeddedTarry.start");
            }
            Settings settings = loader.load();
            settings.logWarnings();
            server = TarryServer.start(settings.values());
        } catch (SettingsException | StartException | ConfigException e) {
            Utils.delete(scratch.toFile());
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    public String bootstrapServers() {
        return server.listeners().get(0).address();
    }

    /** Tells the time that delays use. It does not wait for a running advance, and still works after the broker is closed. */
    public LongSupplier clockMs() {
        return server.broker().delayClock()::wallMs;
    }

    /** Advances the test clock, and returns its new time once the records that became due can be read. */
    public synchronized Instant advance(Duration step) {
        Broker broker = openBroker();
        if (!(broker.delayClock() instanceof TestClock clock)) {
            throw new IllegalStateException("This broker keeps real time. Set " + ServerConfig.TEST_CLOCK + "=true.");
        }
        clock.advance(step, List.of(broker.timers()));
        return Instant.ofEpochMilli(clock.wallMs());
    }

    /** See {@link TestControls#pending}. */
    public synchronized List<Map<String, Object>> pending(String topic) {
        return new TestControls(openBroker()).pending(topic);
    }

    /** See {@link TestControls#reset}. */
    public synchronized void reset() {
        new TestControls(openBroker()).reset();
    }

    private Broker openBroker() {
        if (closed) {
            throw new IllegalStateException("The broker has been closed.");
        }
        return server.broker();
    }

    @Override
    public synchronized void close() throws IOException {
        if (!closed) {
            closed = true;
            server.close();
            Utils.delete(scratch.toFile());
        }
    }
}
