package io.tarry.server;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/** The settings that belong to the server as a whole. */
record ServerConfig(Path dataDir, boolean testClock) {
    static final String LOG_DIRS = "log.dirs";
    static final String TEST_CLOCK = "test.clock.enable";
    /** Maps the aliases that Kafka accepts to the settings that they mean. */
    static final Map<String, String> ALIASES = Map.of("log.dir", LOG_DIRS, "broker.id", "node.id");

    static ConfigDef definition() {
        return new ConfigDef()
                .define(
                        LOG_DIRS,
                        ConfigDef.Type.STRING,
                        "./data",
                        (name, value) -> toFolder(String.valueOf(value)),
                        ConfigDef.Importance.HIGH,
                        "The one folder that holds all data. log.dir is accepted too.")
                .define(
                        TEST_CLOCK,
                        ConfigDef.Type.BOOLEAN,
                        false,
                        ConfigDef.Importance.LOW,
                        "Whether the HTTP API may put the clock ahead, which delivers records early. For tests only.");
    }

    static ServerConfig of(Map<String, String> settings) {
        Map<String, Object> values = definition().parse(settings);
        return new ServerConfig(
                toFolder(String.valueOf(values.get(LOG_DIRS))), Objects.equals(values.get(TEST_CLOCK), true));
    }

    private static Path toFolder(String text) {
        if (text.isEmpty() || text.contains(",")) {
            throw new ConfigException(LOG_DIRS, text, "Tarry keeps one log, so give exactly one folder.");
        }
        // Expand ~ here, because no shell does that for a value in a file.
        boolean inHome = text.equals("~") || text.startsWith("~/");
        try {
            return Path.of(inHome ? System.getProperty("user.home") + text.substring(1) : text);
        } catch (InvalidPathException e) {
            throw new ConfigException(LOG_DIRS, text, e.getReason() + ". Choose another folder.");
        }
    }
}
