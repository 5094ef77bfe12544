package io.tarry.it;

import static io.tarry.it.harness.TestTimeout.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class MonitoringIT {
    private final Http http = new Http(Ports.reserve());

    @AutoClose
    private final Tarry tarry =
            new Tarry().withOptions("--http-port", "" + http.port()).start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @Test
    void metricsCountWhatHappenedAndAreThoseOfTheManualAndTheAlerts() throws IOException {
        TestTopic topic = clients.createTopic("watched", 1);
        Producer<String, String> producer = clients.producer();
        for (String delay : List.of("0", "0", "0", "1h")) {
            Clients.get(producer.send(Clients.record(topic, "v", "x-delay=" + delay)));
        }
        Clients.get(clients.admin()
                .alterConsumerGroupOffsets("a\"\nb", Map.of(topic.partition(0), new OffsetAndMetadata(1)))
                .all());

        Clients.get(clients.admin()
                .alterShareGroupOffsets("workers", Map.of(topic.partition(0), 2L))
                .all());

        String metrics = http.get("/metrics");
        assertThat(metrics.lines())
                .contains(
                        "tarry_request_seconds_count{api=\"Produce\"} 4",
                        "tarry_group_lag{group=\"workers\"} 1.0",
                        "tarry_group_waiting_retries{group=\"workers\"} 0.0",
                        "tarry_delayed_topic_pending{topic=\"watched\"} 1.0",
                        "tarry_group_lag{group=\"a\\\"\\nb\"} 2.0");
        assertThat(metrics)
                .contains("jvm_memory_used_bytes")
                .doesNotContain(
                        "tarry_received_bytes_total 0.0", "tarry_sent_bytes_total 0.0", "tarry_append_seconds_count 0");
        Set<String> served = new HashSet<>(names("# TYPE (tarry_\\w+)", metrics));
        // Only a broker that relays has these two. ForwardingIT reads them.
        served.addAll(List.of("tarry_relay_lag", "tarry_relay_lag_seconds"));
        assertThat(names("`(tarry_\\w+)`", read("docs/operating.md"))).isEqualTo(served);
        assertThat(names(
                        "(tarry_\\w+?)(_bucket|_count)?\\b",
                        read("deploy/alerts.yml") + read("deploy/grafana-dashboard.json")))
                .isNotEmpty()
                .isSubsetOf(served);
        assertThat(http.call("POST", "/api/clock/advance?by=1h", "").statusCode())
                .as("without --test-clock")
                .isEqualTo(409);
    }

    @Test
    void nearMissesAreDeliveredAtOnceAndCountedButLoggedOnlyOnce() {
        TestTopic topic = clients.createTopic("misspelled", 1);
        Producer<String, String> producer = clients.producer();
        for (String header : List.of("x_delay=1h", "x-deliverAt=0", "x-delivery-count=1", "x_delay=1h")) {
            assertThat(Clients.get(producer.send(Clients.record(topic, "v", header)))
                            .hasOffset())
                    .isTrue();
        }

        assertThat(http.get("/metrics").lines()).contains("tarry_delayed_near_misses_total 3.0");
        await("the warning").until(() -> !warnings().isEmpty());
        assertThat(warnings()).singleElement().asString().contains("misspelled-0", "'x_delay'", "x-delay");
    }

    @Test
    void probesMayUseHeadAndAnyHostOrNoneButOtherRoutesNeedAKnownHost() throws IOException {
        for (String probe : List.of("/health", "/ready")) {
            assertThat(exchange("HEAD " + probe + " HTTP/1.0\r\n"))
                    .startsWith("HTTP/1.1 200")
                    .endsWith("\r\n\r\n");
            assertThat(exchange("GET " + probe + " HTTP/1.0\r\nHost: tarry.internal\r\n"))
                    .startsWith("HTTP/1.1 200")
                    .contains("\"status\"");
        }
        assertThat(exchange("HEAD /metrics HTTP/1.0\r\nHost: tarry.internal\r\n"))
                .startsWith("HTTP/1.1 403");
        assertThat(exchange("GET /health/../api/topics HTTP/1.0\r\n")).startsWith("HTTP/1.1 403");
        assertThat(exchange("HEAD /api/delayed/cancel HTTP/1.0\r\nHost: localhost\r\n"))
                .startsWith("HTTP/1.1 405");
    }

    private List<String> warnings() {
        return tarry.process().stderr().stream()
                .filter(line -> line.contains("not a delay header"))
                .toList();
    }

    /** Java's HTTP client always sends a true Host header, so this writes the request itself. */
    private String exchange(String head) throws IOException {
        try (var socket = new Socket(InetAddress.getLoopbackAddress(), http.port())) {
            socket.setSoTimeout(Math.toIntExact(TestTimeout.LIMIT_MS));
            socket.getOutputStream().write((head + "\r\n").getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    private static String read(String file) throws IOException {
        return Files.readString(Build.LAUNCHER.resolveSibling(file));
    }

    private static Set<String> names(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toSet());
    }
}
