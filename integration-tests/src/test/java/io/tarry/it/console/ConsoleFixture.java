package io.tarry.it.console;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.it.harness.Browser;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import java.util.stream.Stream;

/** A browser on a broker that several tests share. Each test has a topic of its own, with two partitions. */
final class ConsoleFixture implements AutoCloseable {
    private static final Http SHARED_HTTP = new Http(Ports.reserve());
    private static final Tarry SHARED = new Tarry()
            .withOptions("--http-port", "" + SHARED_HTTP.port())
            .withJvmOptions("-Xmx256m")
            .start();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(SHARED::close));
    }

    final Http http = SHARED_HTTP;
    final Browser browser = new Browser(http.port());
    final Clients clients = new Clients(SHARED);
    final TestTopic topic = clients.newTopic(2);

    /** Goes to a view, with the test's topic in place of {@code %s}. */
    Browser open(String view) {
        return browser.open(view.replace("%s", topic.name()));
    }

    /** Sends records to the test's topic. Each is given as its other fields, as {@link Http#send} takes them. */
    void send(String... records) {
        http.send(Stream.of(records)
                .map(fields -> "{'topic': '" + topic.name() + "', " + fields + "}")
                .toList()
                .toString());
    }

    List<JsonNode> pending() {
        return http.json("GET", "/api/delayed?topic=" + topic.name())
                .path("records")
                .valueStream()
                .toList();
    }

    List<String> pendingValues() {
        return pending().stream().map(record -> record.path("value").asText()).toList();
    }

    @Override
    public void close() {
        clients.close();
        browser.close();
    }
}
