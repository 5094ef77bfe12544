package io.tarry.server.http;

import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.jspecify.annotations.Nullable;

/**
 * Where the HTTP API listens.
 *
 * @param port null for the default, and {@link #OFF} for nowhere
 */
public record HttpConfig(@Nullable Integer port) {
    public static final String PORT = "http.port";
    public static final int OFF = -1;

    private static final int DISTANCE_FROM_KAFKA_PORT = 100;
    private static final int MAX_PORT = 65_535;

    public static ConfigDef definition() {
        return new ConfigDef()
                .define(
                        PORT,
                        ConfigDef.Type.INT,
                        null,
                        (name, value) ->
                                ConfigDef.Range.between(OFF, MAX_PORT).ensureValid(name, value == null ? 0 : value),
                        Importance.MEDIUM,
                        "The port of the HTTP API, on loopback. By default it is the first listener's plus 100. 0 picks a free"
                                + " one, and -1 turns the API off.");
    }

    public static HttpConfig of(Map<String, String> settings) {
        return new HttpConfig((Integer) definition().parse(settings).get(PORT));
    }

    public int portBeside(int kafkaPort) {
        return port == null ? kafkaPort + DISTANCE_FROM_KAFKA_PORT : port;
    }
}
