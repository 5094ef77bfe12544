package io.tarry.it.harness;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/**
 * A broker's HTTP API, called directly or through the command line. Each instance keeps a connection open, and the API
 * allows only 64. A test that polls should therefore reuse one instance.
 */
public record Http(int port, HttpClient client) {
    public Http(int port) {
        this(port, HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build());
    }

    public HttpResponse<String> call(String method, String path, String body) {
        var request = HttpRequest.newBuilder(URI.create("http://localhost:" + port + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build();
        return Clients.get(client.sendAsync(request, HttpResponse.BodyHandlers.ofString()));
    }

    public String get(String path) {
        return call("GET", path, "").body();
    }

    /** Makes a request with no body, and returns its answer. Fails unless the status is 200. */
    public JsonNode json(String method, String path) {
        HttpResponse<String> response = call(method, path, "");
        assertThat(response.statusCode())
                .as("the status of %s", response.body())
                .isEqualTo(200);
        try {
            return new ObjectMapper().readTree(response.body());
        } catch (JsonProcessingException e) {
            throw new AssertionError("The answer is not JSON: " + response.body(), e);
        }
    }

    /** Sends a record or an array of them, as JSON in which single quotes stand for double ones. Fails unless all are stored. */
    public void send(String json) {
        HttpResponse<String> response = call("POST", "/api/records", json.replace('\'', '"'));
        assertThat(response.statusCode())
                .as("the status of %s", response.body())
                .isEqualTo(200);
    }

    /** Runs {@code tarry} with these arguments, which are split at spaces. */
    public ChildProcess tarry(String arguments) {
        return Tarry.run((arguments + " --url localhost:" + port).split(" "));
    }
}
