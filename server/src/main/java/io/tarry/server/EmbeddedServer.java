package io.tarry.server;

import io.tarry.protocol.listener.TransportConfig;
import io.tarry.server.http.HttpConfig;
import io.tarry.server.settings.Settings;
import io.tarry.server.settings.SettingsException;
import io.tarry.server.settings.SettingsLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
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

    public synchronized Instant advance(Duration step) {
        if (closed) {
            throw new IllegalStateException("The broker has been closed.");
        }
        return server.advance(step);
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
