package io.tarry.it;

import static io.tarry.it.harness.Clients.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The sizes that DescribeLogDirs reports for partitions with pending records. */
class LogDirSizeIT {
    @AutoClose
    private final Tarry tarry = new Tarry().start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    private final Producer<String, String> producer = clients.producer();

    @Test
    void pendingRecordsCountInTheirPartitionUntilTheyAreCancelledAndManyAreEstimated() {
        TestTopic few = clients.newTopic(3);
        send(few, 0, "x".repeat(10_000), "x-delay", "1h");
        send(few, 1, "x".repeat(500_000), "x-delay", "1h", "x-delay-id", "large");
        assertThat(sizes(few))
                .satisfiesExactly(
                        size -> assertThat(size).isBetween(10_000L, 10_100L),
                        size -> assertThat(size).isBetween(500_000L, 500_100L),
                        size -> assertThat(size).isZero());

        send(few, 1, "", "x-delay-cancel", "large");
        assertThat(sizes(few).get(1)).isZero();

        TestTopic many = clients.newTopic(2);
        for (int i = 0; i < 20_000; i++) {
            send(many, i < 15_000 ? 0 : 1, "x".repeat(450), "x-delay", "1h");
        }
        assertThat(sizes(many))
                .satisfiesExactly(
                        size -> assertThat(size).isBetween(7_000_000L, 8_000_000L),
                        size -> assertThat(size).isBetween(2_200_000L, 2_800_000L));
    }

    private void send(TestTopic topic, int partition, String value, String... namesAndValues) {
        var record = new ProducerRecord<String, String>(topic.name(), partition, null, value);
        for (int i = 0; i < namesAndValues.length; i += 2) {
            record.headers().add(namesAndValues[i], namesAndValues[i + 1].getBytes(UTF_8));
        }
        var unused = producer.send(record);
    }

    private List<Long> sizes(TestTopic topic) {
        producer.flush();
        var folder = get(clients.admin().describeLogDirs(List.of(1)).allDescriptions())
                .get(1)
                .values()
                .iterator()
                .next();
        return topic.partitions().stream()
                .map(partition -> folder.replicaInfos().get(partition).size())
                .toList();
    }
}
