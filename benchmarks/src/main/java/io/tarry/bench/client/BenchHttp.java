package io.tarry.bench.client;

import io.tarry.bench.server.BrokerProcess;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** Calls Tarry's HTTP API over one connection. */
public final class BenchHttp {
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final int port;

    public BenchHttp(BrokerProcess server) {
        port = server.httpPort();
    }

    /** Makes a request, and returns how many milliseconds it took. Throws unless the answer contains the expected text. */
    public double timeMs(String method, String path, String expected) throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .build();
        long startNs = System.nanoTime();
        String answer =
                client.send(request, HttpResponse.BodyHandlers.ofString()).body();
        long elapsedNs = System.nanoTime() - startNs;
        if (!answer.contains(expected)) {
            throw new IllegalStateException("The answer to %s lacks %s: %s".formatted(path, expected, answer));
        }
        return elapsedNs / 1e6;
    }
}
