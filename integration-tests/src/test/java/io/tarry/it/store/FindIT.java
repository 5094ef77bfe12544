package io.tarry.it.store;

import static io.tarry.it.harness.Clients.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTimeout;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FindIT {
    private final int httpPort = Ports.reserve();

    @AutoClose
    private final Tarry tarry =
            new Tarry().withOptions("--http-port", "" + httpPort).start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @BeforeAll
    void produce() {
        clients.createTopic("orders", 1);
        Producer<String, String> producer = clients.producer("compression.type=lz4");
        get(producer.send(new ProducerRecord<>("orders", 0, 1_000L, "a b&c=ü", "first")));
        get(producer.send(new ProducerRecord<>("orders", 0, 2_000L, "other", "no")));
        get(producer.send(new ProducerRecord<>("orders", 0, 3_000L, "a b&c=ü", "two\nlines")));
        get(producer.send(new ProducerRecord<>("orders", 0, 4_000L, "binary", "\u001b[2J")));
    }

    private ChildProcess find(String... arguments) {
        return Tarry.run(Stream.concat(Stream.of("find", "--url", "localhost:" + httpPort), Stream.of(arguments))
                .toArray(String[]::new));
    }

    /** The whole answer to a request that is written by hand. */
    private String ask(String request) throws IOException {
        try (var socket = new Socket(InetAddress.getLoopbackAddress(), httpPort)) {
            socket.setSoTimeout(TestTimeout.LIMIT_MS);
            socket.getOutputStream().write(request.getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    @Test
    void findPrintsEachRecordOnOneLineAndBinaryAsHex() {
        String keyHex = HexFormat.of().formatHex("a b&c=ü".getBytes(UTF_8));

        assertThat(find("--topic", "orders", "--key-hex", keyHex).awaitSuccess())
                .containsExactly(
                        "partition 0 offset 0 1970-01-01T00:00:01Z key=\"a b&c=ü\" value=\"first\"",
                        "partition 0 offset 2 1970-01-01T00:00:03Z key=\"a b&c=ü\" value=\"two\\nlines\"");
        assertThat(find("--topic", "orders", "--key", "binary", "--json", "--from", "1970-01-01T00:00:04Z")
                        .awaitSuccess())
                .containsExactly("""
                        {"partition":0,"offset":3,"timestamp":4000,"key":"binary","value":{"hex":"1b5b324a"},"headers":[]}""");
    }

    @Test
    void unknownTopicAndAbsentBrokerAreOneLineEach() {
        ChildProcess unknown = find("--topic", "no/such", "--key", "k");
        ChildProcess absent =
                Tarry.run("find", "--topic", "t", "--key", "k", "--url", "http://127.0.0.1:" + Ports.reserve());

        assertThat(List.of(unknown.awaitExit(), absent.awaitExit())).containsOnly(1);
        assertThat(unknown.stderr()).singleElement().asString().contains("no topic of that name");
        assertThat(absent.stderr()).singleElement().asString().contains("Start the broker");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET /api/topics/orders/find?key=a+b%26c%3D%C3%BC&limit=1 | Host: localhost | 200 | "value":"first"
            GET /api/topics/orders/find                | Host: localhost    | 400 | Give the key
            GET /api/topics/orders/find?key=k&limit=0  | Host: localhost    | 400 | from 1 to 1000
            GET /api/topics/orders/find?key=k&from=now | Host: localhost    | 400 | epoch milliseconds
            GET /api/topics/orders/find?kye=k          | Host: localhost    | 400 | no parameter 'kye'
            GET /api/topics/orders/find?key=%          | Host: localhost    | 400 | %25
            GET /api/nothing                           | Host: localhost    | 404 | no such route
            PUT /api/topics/orders/find                | Host: localhost    | 405 | Use GET
            GET /api/topics/orders/find?key=k          | Host: evil.example | 403 | as localhost
            GET /api/topics/orders/find?key=k          | Host: localhost~Origin: http://evil.example | 403 | another site
            """)
    void answersOrRefusesWithTheReason(String line, String headers, int status, String text) throws IOException {
        assertThat(ask(line + " HTTP/1.1\r\n" + headers.replace("~", "\r\n") + "\r\nConnection: close\r\n\r\n"))
                .startsWith("HTTP/1.1 " + status)
                .contains(text);
    }

    @Test
    void pipelinedRequestsAreAnsweredInOrder() throws IOException {
        String answers = ask("""
                GET /api/topics/orders/find?key=other HTTP/1.1\r
                Host: localhost\r
                \r
                GET /api/nothing HTTP/1.1\r
                Host: localhost\r
                Connection: close\r
                \r
                """);

        assertThat(answers).containsSubsequence("HTTP/1.1 200", "\"value\":\"no\"", "HTTP/1.1 404");
    }

    @Test
    void apiIsOnKafkasPortPlus100AndOnlyAPortThatWasAskedForMustBeFree() {
        try (Tarry asked = new Tarry().withOptions("--http-port", "" + httpPort)) {
            assertThat(asked.launch().awaitExit()).isEqualTo(1);
            assertThat(asked.process().stderr()).singleElement().asString().contains(httpPort + ":", "--http-port");
        }
        try (Tarry derived = new Tarry().withoutVariable("TARRY_HTTP_PORT").start()) {
            ChildProcess asking =
                    Tarry.run("find", "--topic", "t", "--key", "k", "--url", "localhost:" + (derived.port() + 100));
            asking.awaitExit();
            // The derived port cannot be reserved in advance, so it may happen to be taken.
            assertThat(asking.stderr() + "" + derived.process().stderr())
                    .containsAnyOf("no topic of that name", "cannot listen on port " + (derived.port() + 100));
        }
    }
}
