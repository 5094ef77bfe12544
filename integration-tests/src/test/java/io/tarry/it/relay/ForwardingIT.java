package io.tarry.it.relay;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.Clients.values;
import static io.tarry.it.harness.TestTimeout.await;
import static io.tarry.it.relay.RelayFixture.header;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.Kcat;
import io.tarry.it.harness.SharedKafka;
import io.tarry.it.harness.TestTopic;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Records on their way from a topic in Tarry to its target on Kafka. */
@SuppressWarnings("FutureReturnValueIgnored") // Each test reads from Kafka what it has sent.
class ForwardingIT {
    @AutoClose
    private final RelayFixture relay = new RelayFixture();

    @Test
    void committedRecordsArriveWholeAndInOrderAndDelayedOnesWhenDue() {
        relay.tarry.withSetting("relay.inbox.topic=").start();
        TestTopic target = relay.newTarget("orders", 1);
        TestTopic source = relay.newSource(target.name(), 1);
        Producer<String, String> producer = relay.local.producer("transactional.id=writer", "compression.type=zstd");
        producer.initTransactions();
        producer.beginTransaction();
        get(producer.send(Clients.record(source, "aborted")));
        producer.abortTransaction();
        producer.beginTransaction();
        var unused = producer.send(Clients.record(source, "later", "x-delay=1h"));
        unused = producer.send(
                new ProducerRecord<>(source.name(), 0, 1234L, "key", null, Headers.parse("a=1", "a=2", "empty")));
        Clients.numbered("", 20_000).forEach(value -> producer.send(Clients.record(source, value)));
        producer.commitTransaction();

        Consumer<String, String> reader = relay.reader(target);
        List<ConsumerRecord<String, String>> records = take(reader, 20_001);
        assertThat(records.get(0))
                .extracting(ConsumerRecord::timestamp, ConsumerRecord::key, ConsumerRecord::value)
                .containsExactly(1234L, "key", null);
        assertThat(Headers.format(records.get(0).headers().toArray())).containsExactly("a=1", "a=2", "empty");
        assertThat(values(records.subList(1, 20_001))).isEqualTo(Clients.numbered("", 20_000));

        relay.advanceClock("1h");
        assertThat(values(take(reader, 1))).containsExactly("later");
        assertThat(get(relay.kafka.admin().listTopics().names())).doesNotContain(relay.inbox);
        assertThatThrownBy(() -> relay.newSource("payments", 1))
                .isInstanceOf(InvalidConfigurationException.class)
                .hasMessageContaining("relay.topics");
    }

    @Test
    void aKeyGoesWhereTheChosenClientWouldPutIt() {
        relay.start();
        List<String> keys = Clients.numbered("key", 30);
        Producer<String, String> producer = relay.local.producer();
        var targets = new HashMap<String, TestTopic>();
        for (String partitioner : List.of("java", "librdkafka", "same")) {
            targets.put(partitioner, relay.newTarget(partitioner, 7));
            TestTopic source = relay.newSource(relay.targetName(partitioner), 4, "relay.partitioner=" + partitioner);
            keys.forEach(key -> producer.send(new ProducerRecord<>(source.name(), 3, key, "relayed")));
        }

        Producer<String, String> direct = relay.kafka.producer();
        keys.forEach(key -> direct.send(new ProducerRecord<>(relay.targetName("java"), key, "direct")));
        try (var kcat = new Kcat(SharedKafka.BROKER)) {
            kcat.produce(
                    relay.targetName("librdkafka"),
                    "-K:",
                    keys.stream().map(key -> key + ":direct").toList());
        }

        for (String partitioner : List.of("java", "librdkafka")) {
            assertThat(take(relay.reader(targets.get(partitioner)), 60).stream()
                            .map(record -> record.key() + "@" + record.partition())
                            .distinct())
                    .hasSize(30);
        }
        assertThat(take(relay.reader(targets.get("same")), 30))
                .extracting(ConsumerRecord::partition)
                .containsOnly(3);
    }

    @Test
    void recordsOutlastTheirRetentionWhileTheTargetIsMissingAndOtherTargetsFlow() {
        relay.tarry.withSetting("log.retention.check.interval.ms=50");
        relay.start();
        String missing = relay.targetName("missing");
        TestTopic waiting = relay.newSource(missing, 1, "retention.ms=1");
        TestTopic present = relay.newTarget("present", 1);
        TestTopic flowing = relay.newSource(present.name(), 1, "retention.ms=1");
        Producer<String, String> producer = relay.local.producer();
        get(producer.send(Clients.record(waiting, "waits")));
        get(producer.send(Clients.record(flowing, "flows")));

        assertThat(values(take(relay.reader(present), 1))).containsExactly("flows");
        awaitStartOffset(flowing, 1);
        relay.awaitReport("There is no topic " + missing);
        ChildProcess status = relay.http.tarry("relay status");
        assertThat(status.awaitExit()).isEqualTo(1);
        assertThat(status.stdout())
                .anyMatch(line -> line.matches(missing + " +out +failing +1 .*never creates a target.*"));
        assertThat(relay.http.get("/metrics"))
                .contains(
                        "tarry_relay_failing 1.0",
                        "tarry_relay_lag{topic=\"" + missing + "\"} 1.0",
                        "tarry_relay_lag_seconds{topic=\"" + missing + "\"}");

        assertThat(values(take(relay.reader(relay.newTarget("missing", 1)), 1))).containsExactly("waits");
        awaitStartOffset(waiting, 1);
        relay.http.tarry("relay status").awaitSuccess();
    }

    private void awaitStartOffset(TestTopic topic, long offset) {
        Consumer<String, String> consumer = relay.local.consumer();
        await("retention")
                .until(() -> consumer.beginningOffsets(topic.partitions()).containsValue(offset));
    }

    @Test
    void aTargetThatIsDeletedUnderTheRelayIsNotCreatedAgain() {
        relay.start();
        TestTopic target = relay.newTarget("orders", 1);
        TestTopic source = relay.newSource(target.name(), 1);
        Producer<String, String> producer = relay.local.producer();
        get(producer.send(Clients.record(source, "first")));
        await("the first record").until(() -> relay.status().path("forwarded").asInt() == 1);

        get(relay.kafka.admin().deleteTopics(List.of(target.name())).all());
        await("the deletion")
                .until(() -> !get(relay.kafka.admin().listTopics().names()).contains(target.name()));
        get(producer.send(Clients.record(source, "second")));

        relay.awaitReport("There is no topic " + target.name());
        assertThat(values(take(relay.reader(relay.newTarget("orders", 2)), 1))).containsExactly("second");
    }

    @Test
    void whatTheTargetRefusesBecomesADeadLetterAndBlocksNothing() {
        relay.start();
        TestTopic target = relay.newTarget(
                "strict",
                1,
                "cleanup.policy=compact",
                "max.message.bytes=2000",
                "message.timestamp.before.max.ms=86400000");
        TestTopic source = relay.newSource(target.name(), 1);
        Producer<String, String> producer = relay.local.producer("linger.ms=100");
        Stream.of(
                        new ProducerRecord<>(source.name(), "a", "first"),
                        new ProducerRecord<>(source.name(), "b", "x".repeat(3000)),
                        new ProducerRecord<String, String>(source.name(), "no key"),
                        new ProducerRecord<>(source.name(), 0, 1000L, "c", "too old"),
                        new ProducerRecord<>(source.name(), "d", "last"))
                .forEach(producer::send);

        assertThat(values(take(relay.reader(target), 2))).containsExactly("first", "last");
        List<ConsumerRecord<String, String>> letters = relay.takeDeadLetters(3);
        assertThat(values(letters)).containsExactly("x".repeat(3000), "no key", "too old");
        assertThat(letters)
                .extracting(letter -> header(letter, "__dlq.errors.offset"))
                .containsExactly("1", "2", "3");
        assertThat(letters)
                .extracting(letter -> header(letter, "__dlq.errors.message"))
                .satisfiesExactly(
                        reason -> assertThat(reason).contains("the limit for the topic", "2000"),
                        reason -> assertThat(reason).contains("needs a key"),
                        reason -> assertThat(reason).contains("Kafka has refused", "out of range"));
    }

    @Test
    void aRestoredBackupIsReportedAndSkipsNoNewRecord() {
        relay.start();
        TestTopic target = relay.newTarget("orders", 1);
        TestTopic source = relay.newSource(target.name(), 1);
        Consumer<String, String> reader = relay.reader(target);
        forward(source, reader, "before the backup");
        Path backup = Build.newFolder("backup");
        whileStopped(() -> copy(relay.tarry.dataFolder(), backup));
        forward(source, reader, "after the backup");
        assertThat(relay.status().path("incidents")).isEmpty();

        whileStopped(() -> copy(backup, relay.tarry.dataFolder()));

        // This record has the offset that "after the backup" had, which a position kept on Kafka would skip.
        forward(source, reader, "after the restore");
        relay.awaitReport("restored from a backup");
        assertThat(relay.http.get("/metrics")).contains("tarry_relay_mismatches_total 1.0");
        Build.delete(backup);
    }

    private void forward(TestTopic source, Consumer<String, String> reader, String value) {
        get(relay.local.producer().send(Clients.record(source, value)));
        assertThat(values(take(reader, 1))).containsExactly(value);
        await("the relay's own record of that")
                .until(() -> relay.status().path("forwarded").asInt() == 1);
    }

    private void whileStopped(Runnable work) {
        assertThat(relay.tarry.process().terminate()).isZero();
        work.run();
        relay.tarry.start();
    }

    private static void copy(Path from, Path to) {
        Build.delete(to);
        ChildProcess.start(List.of("cp", "-a", "--sparse=always", from.toString(), to.toString()))
                .awaitSuccess();
    }
}
