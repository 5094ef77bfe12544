package io.tarry.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.config.BrokerConfig;
import io.tarry.protocol.listener.TransportConfig;
import io.tarry.server.TarryServer;
import io.tarry.server.http.HttpConfig;
import io.tarry.server.settings.SettingsException;
import io.tarry.server.settings.SettingsLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/**
 * Fuzzes the settings parser, with the input as a settings file. Settings that name files or hosts are parsed but not
 * opened.
 */
public final class SettingsFuzz {
    private static final List<ConfigDef> DEFINITIONS = TarryServer.definitions();

    private SettingsFuzz() {}

    /** Loads the classes before the time limit on an input applies. */
    public static void fuzzerInitialize() throws IOException {
        fuzzerTestOneInput("node.id=2".getBytes(UTF_8));
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        Path file = Files.write(Files.createTempFile("tarry-fuzz", ".properties"), input);
        try {
            var loader = new SettingsLoader(DEFINITIONS, Map.of("log.dir", "log.dirs"));
            loader.addFile(file);
            Map<String, String> settings = loader.load().values();
            new TransportConfig(settings).listeners();
            new BrokerConfig(settings).delayRules();
            HttpConfig.of(settings);
        } catch (SettingsException | ConfigException refused) {
            assertThat(refused).message().isNotBlank();
        } finally {
            Files.delete(file);
        }
    }
}
