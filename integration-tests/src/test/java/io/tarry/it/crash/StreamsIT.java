package io.tarry.it.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.Tarry.Stop;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A count with a repartition topic and a changelog. With its cache off, it must put out 1, 2, 3 and so on for each
 * word.
 */
class StreamsIT {
    private static final int WORDS = 10;
    private static final int RECORDS_PER_ROUND = 2_000;
    private static final int KILLS = 3;

    @AutoClose
    private final Tarry tarry = new Tarry()
            .withSetting("group.streams.initial.rebalance.delay.ms=0")
            .withSetting("group.streams.assignment.interval.ms=0")
            .withSetting("group.streams.min.heartbeat.interval.ms=100")
            .withSetting("group.streams.heartbeat.interval.ms=100")
            .start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    private final TestTopic words = clients.newTopic(3);
    private final TestTopic counts = clients.newTopic(3);
    private final Producer<String, String> producer = clients.producer();
    private final Consumer<String, String> reader = clients.reader(counts, "isolation.level=read_committed");
    private final Map<String, Integer> lastCounts = new HashMap<>();
    private int sent;
    private int received;

    @TempDir
    Path stateFolder;

    @ParameterizedTest
    @ValueSource(strings = {"classic", "streams"})
    void countsStayExactThroughKillsAndARestore(String protocol) {
        try (KafkaStreams application = start(protocol)) {
            for (int kill = 0; kill < KILLS; kill++) {
                sendRound();
                receiveUpTo(sent - RECORDS_PER_ROUND + 1);
                sendRound();
                tarry.restartAfter(Stop.SIGKILL);
            }
            receiveUpTo(sent);
            application.close(org.apache.kafka.streams.CloseOptions.groupMembershipOperation(
                    org.apache.kafka.streams.CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
        }
        // The store is in memory, so this instance has only the changelog to go by.
        try (KafkaStreams successor = start(protocol)) {
            sendRound();
            receiveUpTo(sent);
        }
        assertThat(lastCounts.values()).hasSize(WORDS).containsOnly(sent / WORDS);
    }

    private void sendRound() {
        for (int i = 0; i < RECORDS_PER_ROUND; i++) {
            var unused = producer.send(new ProducerRecord<>(words.name(), "" + sent, "word " + sent++ % WORDS));
        }
        producer.flush();
    }

    private void receiveUpTo(int count) {
        for (long deadlineNs = System.nanoTime() + TestTimeout.LIMIT.toNanos(); received < count; ) {
            assertThat(deadlineNs - System.nanoTime())
                    .as("time left, with %d of %d counts", received, count)
                    .isPositive();
            for (var record : reader.poll(Duration.ofMillis(50))) {
                assertThat(record.value())
                        .as("the next count of %s", record.key())
                        .isEqualTo("" + lastCounts.merge(record.key(), 1, Integer::sum));
                received++;
            }
        }
    }

    private KafkaStreams start(String protocol) {
        var builder = new StreamsBuilder();
        builder.stream(words.name(), Consumed.with(Serdes.String(), Serdes.String()))
                .groupBy((key, word) -> word, Grouped.with(Serdes.String(), Serdes.String()))
                .count(Materialized.as(Stores.inMemoryKeyValueStore("counts")))
                .toStream()
                .mapValues(count -> count.toString())
                .to(counts.name(), Produced.with(Serdes.String(), Serdes.String()));
        var settings = new Properties();
        settings.putAll(Map.of(
                "application.id", "count",
                "bootstrap.servers", tarry.address(),
                "group.protocol", protocol,
                "processing.guarantee", "exactly_once_v2",
                "statestore.cache.max.bytes", "0",
                "commit.interval.ms", "20",
                "state.dir", stateFolder.toString(),
                "reconnect.backoff.max.ms", "100",
                "retry.backoff.max.ms", "100"));
        var application = new KafkaStreams(builder.build(), settings);
        application.start();
        return application;
    }
}
