package io.tarry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import javax.net.ssl.HttpsURLConnection;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.security.JaasContext;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jspecify.annotations.Nullable;

/**
 * The TLS settings and the login for a secured HTTP API. They are read from a file of client settings, in the format
 * that Kafka's own tools take.
 */
final class Credentials {
    private static final int MAX_FILE_BYTES = 1 << 20;
    private static final String TOKEN_URL = "sasl.oauthbearer.token.endpoint.url";

    private final boolean encrypted;
    private final javax.net.ssl.@Nullable SSLSocketFactory sockets;
    private final Optional<String> authorization;

    Credentials(Path file) {
        try {
            var settings = new Properties();
            settings.load(new ByteArrayInputStream(read(file)));
            Map<String, Object> values = new ConfigDef()
                    .withClientSslSupport()
                    .withClientSaslSupport()
                    .parse(settings);
            encrypted = settings.getProperty("security.protocol", "")
                    .strip()
                    .toUpperCase(Locale.ROOT)
                    .endsWith("SSL");
            sockets = encrypted ? socketsOf(values) : null;
            authorization = authorizationOf(values);
        } catch (IOException e) {
            throw new CommandFailure(
                    "Cannot read " + e.getMessage() + ". Check --command-config, and the files that it names.", e);
        } catch (KafkaException e) {
            throw new CommandFailure("%s is not usable: %s. Check its settings.".formatted(file, e.getMessage()), e);
        }
    }

    private static byte[] read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
            if (bytes.length > MAX_FILE_BYTES) {
                throw new IOException(file + ", which is over " + MAX_FILE_BYTES + " bytes");
            }
            return bytes;
        }
    }

    private static javax.net.ssl.SSLSocketFactory socketsOf(Map<String, Object> values) {
        var factory = new DefaultSslEngineFactory();
        factory.configure(values);
        return factory.sslContext().getSocketFactory();
    }

    private static Optional<String> authorizationOf(Map<String, Object> values) throws IOException {
        if (values.get(TOKEN_URL) instanceof String url) {
            if (!url.startsWith("file:/")) {
                throw new CommandFailure("This command does not ask an issuer for a token. Put one in a file, and give "
                        + TOKEN_URL + " as file:///PATH.");
            }
            return Optional.of("Bearer " + new String(read(Path.of(url.replaceFirst("file:/+", "/"))), UTF_8).strip());
        }
        if (values.get("sasl.jaas.config") == null) {
            return Optional.empty();
        }
        Map<String, ?> options;
        try {
            options = JaasContext.loadClientContext(values)
                    .configurationEntries()
                    .get(0)
                    .getOptions();
        } catch (IllegalArgumentException quotesThePassword) {
            throw new CommandFailure(
                    "Write sasl.jaas.config as a login module, then: required username=\"NAME\" password=\"SECRET\";");
        }
        String pair = options.get("username") + ":" + options.get("password");
        return Optional.of("Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8)));
    }

    boolean isEncrypted() {
        return encrypted;
    }

    void applyTo(HttpURLConnection connection) {
        if (connection instanceof HttpsURLConnection https && sockets != null) {
            https.setSSLSocketFactory(sockets);
        } else if (encrypted) {
            throw new CommandFailure("The client settings ask for TLS, and --url begins with http. Write https.");
        }
        authorization.ifPresent(value -> connection.setRequestProperty("Authorization", value));
    }
}
