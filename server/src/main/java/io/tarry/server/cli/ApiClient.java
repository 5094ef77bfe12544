package io.tarry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.server.show.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A client for the HTTP API, with the {@code --url} and {@code --command-config} options that configure it. */
final class ApiClient {
    private static final int CONNECT_TIMEOUT_MS = 5000;
    private static final int READ_TIMEOUT_MS = 60_000;

    @Option(
            names = "--url",
            paramLabel = "U",
            description =
                    "The URL of the broker's HTTP API, which is not its Kafka port (default: http://localhost:9192).")
    String url = "localhost:9192";

    @Option(
            names = "--command-config",
            paramLabel = "FILE",
            description = "A Kafka client properties file with the TLS and login settings.")
    @Nullable
    Path settingsFile;

    private @Nullable Credentials credentials;

    /** A response from the API, which may be an error. */
    record Answer(int status, JsonNode json) {
        boolean isOk() {
            return isSuccess(status);
        }

        JsonNode orThrow() {
            if (!isOk()) {
                throw toFailure();
            }
            return json;
        }

        CommandFailure toFailure() {
            if (status == HttpURLConnection.HTTP_UNAUTHORIZED) {
                return new CommandFailure(
                        "The broker wants a login, and got none that is right. Give one with --command-config.");
            }
            String message = json.path("error").asText("The HTTP API answered with status " + status + ".");
            return status == HttpURLConnection.HTTP_UNAVAILABLE
                    ? new CommandFailure.Retriable(message, null)
                    : new CommandFailure(message);
        }
    }

    private static boolean isSuccess(int status) {
        return status == HttpURLConnection.HTTP_OK || status == HttpURLConnection.HTTP_ACCEPTED;
    }

    static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    /** Sends a GET request, and throws unless it succeeds. Parameters whose value is null are left out. */
    JsonNode get(String path, Map<String, ? extends @Nullable Object> parameters) {
        return call("GET", path, parameters, null);
    }

    /** Repeats a request with the {@code next} of each answer as its {@code cursor}, until there is none. */
    void forEachPage(
            String method,
            String path,
            Map<String, ? extends @Nullable Object> parameters,
            Consumer<JsonNode> visitor) {
        var query = new HashMap<String, @Nullable Object>(parameters);
        do {
            JsonNode page = call(method, path, query, null);
            visitor.accept(page);
            query.put("cursor", page.path("next").textValue());
        } while (query.get("cursor") != null);
    }

    JsonNode call(
            String method, String path, Map<String, ? extends @Nullable Object> parameters, @Nullable JsonNode body) {
        return exchange(method, path, parameters, body).orThrow();
    }

    Answer exchange(
            String method, String path, Map<String, ? extends @Nullable Object> parameters, @Nullable JsonNode body) {
        return exchange(method, path, parameters, body, ApiClient::read);
    }

    /** Sends a POST request whose answer is not JSON, and throws unless it succeeds. */
    byte[] postForBytes(String path, Map<String, ?> parameters) {
        return exchange("POST", path, parameters, null, connection -> {
            if (connection.getResponseCode() != HttpURLConnection.HTTP_OK) {
                throw read(connection).toFailure();
            }
            try (InputStream in = connection.getInputStream()) {
                return in.readAllBytes();
            }
        });
    }

    private interface AnswerReader<T> {
        T read(HttpURLConnection connection) throws IOException;
    }

    private <T> T exchange(
            String method,
            String path,
            Map<String, ? extends @Nullable Object> parameters,
            @Nullable JsonNode body,
            AnswerReader<T> reader) {
        var query = new StringJoiner("&", "?", "").setEmptyValue("");
        parameters.forEach((name, value) -> {
            if (value != null) {
                query.add(name + "=" + encode(value.toString()));
            }
        });
        try {
            HttpURLConnection connection = open(path + query);
            connection.setRequestMethod(method);
            if (method.equals("POST")) {
                byte[] bytes = body == null ? new byte[0] : Json.encode(body);
                connection.setDoOutput(true);
                // Without streaming mode, the JDK silently sends the POST again if its response is lost.
                connection.setFixedLengthStreamingMode(bytes.length);
                connection.setRequestProperty("Content-Type", "application/json");
                connection.getOutputStream().write(bytes);
            }
            return reader.read(connection);
        } catch (JsonProcessingException e) {
            throw new CommandFailure.Retriable(
                    "What answers at " + base() + " is not Tarry's HTTP API. Name that with --url.", e);
        } catch (SSLException e) {
            throw new CommandFailure(
                    "TLS with %s failed (%s). Check the ssl settings in --command-config."
                            .formatted(base(), e.getMessage()),
                    e);
        } catch (IOException e) {
            throw new CommandFailure.Retriable(
                    "No answer from %s (%s). Start the broker, or name its HTTP API with --url: by default that is on Kafka's port plus 100. If it uses TLS, give --command-config."
                            .formatted(base(), e.getMessage()),
                    e);
        }
    }

    private String base() {
        String scheme = credentials != null && credentials.isEncrypted() ? "https://" : "http://";
        return (url.contains("://") ? url : scheme + url).replaceFirst("/+$", "");
    }

    private HttpURLConnection open(String pathAndQuery) throws IOException {
        if (credentials == null && settingsFile != null) {
            credentials = new Credentials(settingsFile);
        }
        URI uri;
        try {
            uri = new URI(base() + pathAndQuery);
        } catch (URISyntaxException e) {
            throw new CommandFailure("--url must look like http://localhost:9192.", e);
        }
        if (uri.getHost() == null || !(uri.toURL().openConnection() instanceof HttpURLConnection connection)) {
            throw new CommandFailure("--url must look like http://localhost:9192.");
        }
        connection.setConnectTimeout(CONNECT_TIMEOUT_MS);
        connection.setReadTimeout(READ_TIMEOUT_MS);
        connection.setInstanceFollowRedirects(false);
        if (credentials != null) {
            credentials.applyTo(connection);
        }
        return connection;
    }

    private static Answer read(HttpURLConnection connection) throws IOException {
        int status = connection.getResponseCode();
        try (InputStream in = isSuccess(status) ? connection.getInputStream() : connection.getErrorStream()) {
            return new Answer(status, Json.parse(in == null ? "" : new String(in.readAllBytes(), UTF_8)));
        }
    }
}
