package io.tarry.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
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
        Topic topic = clients.createTopic("watched", 1);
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
        Set<String> served = names("# TYPE (tarry_\\w+)", metrics);
        assertThat(names("`(tarry_\\w+)`", read("docs/operating.md"))).isEqualTo(served);
        assertThat(names("(tarry_\\w+?)(_bucket)?\\b", read("deploy/alerts.yml")))
                .isNotEmpty()
                .isSubsetOf(served);
        assertThat(http.call("POST", "/api/clock/advance?by=1h", "").statusCode())
                .as("without --test-clock")
                .isEqualTo(409);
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
