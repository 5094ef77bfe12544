package io.tarry.server.http;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * The settings of the HTTP API.
 *
 * @param port null for the default port, or {@link #OFF} to turn the API off
 */
public record HttpConfig(String host, @Nullable Integer port, List<String> allowedHosts, String listenerName) {
    public static final String PORT = "http.port";
    public static final int OFF = -1;

    static final String HOST = "http.host";
    static final String LISTENER = "http.listener.name";
    static final String ALLOWED_HOSTS = "http.allowed.hosts";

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
                        "The port of the HTTP API. By default it is the first listener's plus 100. 0 picks a free one, and -1"
                                + " turns the API off.")
                .define(
                        HOST,
                        ConfigDef.Type.STRING,
                        "127.0.0.1",
                        new ConfigDef.NonEmptyString(),
                        Importance.MEDIUM,
                        "The address of the HTTP API; 0.0.0.0 means all.")
                .define(
                        LISTENER,
                        ConfigDef.Type.STRING,
                        "",
                        Importance.LOW,
                        "The listener whose TLS and logins the HTTP API uses. By default it is the first whose clients log in, and one with TLS before one without.")
                .define(
                        ALLOWED_HOSTS,
                        ConfigDef.Type.LIST,
                        "",
                        (name, value) -> checkNames(name, (List<?>) value),
                        Importance.LOW,
                        "The host names by which the HTTP API may be called, besides localhost and any address.");
    }

    private static void checkNames(String setting, List<?> names) {
        if (!names.stream().allMatch(name -> name.toString().matches("[\\w.-]+"))) {
            throw new ConfigException(setting, names, "Give whole host names, with no scheme, port or wildcard.");
        }
    }

    public static HttpConfig of(Map<String, String> settings) {
        Map<String, Object> values = definition().parse(settings);
        List<?> names = (List<?>) requireNonNull(values.get(ALLOWED_HOSTS));
        return new HttpConfig(
                String.valueOf(values.get(HOST)),
                (Integer) values.get(PORT),
                names.stream()
                        .map(name -> name.toString().toLowerCase(Locale.ROOT))
                        .toList(),
                String.valueOf(values.get(LISTENER)));
    }

    public int portBeside(int kafkaPort) {
        return port == null ? kafkaPort + DISTANCE_FROM_KAFKA_PORT : port;
    }
}
