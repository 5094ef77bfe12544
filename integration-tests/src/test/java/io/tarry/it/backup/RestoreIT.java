package io.tarry.it.backup;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.TestTimeout.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What a restored broker has, and what it does with clients of the old one. */
class RestoreIT {
    private final Http http = new Http(Ports.reserve());

    @AutoClose
    private final Tarry tarry =
            new Tarry().withOptions("--http-port", "" + http.port()).start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @AutoClose
    private final TestBackup backup = new TestBackup();

    private List<String> loseTheDiskAndRestore(String... options) {
        tarry.process().close();
        Build.delete(tarry.dataFolder());
        List<String> report = backup.restore(tarry.dataFolder(), options).awaitSuccess();
        tarry.start();
        return report;
    }

    @Test
    void restoredBrokerIsPausedAndLeavesOutWhatWasDeliveredButKeepsSeriesAndHeldTopics() {
        TestTopic orders = clients.createTopic("orders", 1);
        TestTopic ticks = clients.createTopic("ticks", 1);
        clients.createTopic("held", 1, "delay.release.paused=true");
        http.send("{'topic': 'held', 'delay': '1ms'}");
        http.send("{'topic': 'ticks', 'id': 'tick', 'every': '200ms'}");
        http.send("{'topic': 'orders', 'delay': '1h', 'value': 'far'}");
        // The backup must capture these while they are pending, so they are sent again if it was too slow.
        long dueMs = await("a backup before the due time")
                .until(
                        () -> {
                            long nextMs = System.currentTimeMillis() + 6000;
                            http.send(
                                    "[{'topic': 'orders', 'id': 'a', 'due': %d, 'value': 'seen'}, {'topic': 'orders', 'id': 'b', 'due': %d, 'value': 'unseen'}]"
                                            .formatted(nextMs, nextMs + 1));
                            backup.take(http);
                            return nextMs;
                        },
                        nextMs -> System.currentTimeMillis() < nextMs);
        await("the due time").until(() -> System.currentTimeMillis() > dueMs + 1);

        List<String> report = loseTheDiskAndRestore("--drop-due-before", "" + (dueMs + 1));

        assertThat(report)
                .contains("Left out 2 records as already delivered.", "Pending: 4 records, of which 3 overdue.")
                .anyMatch(line -> line.endsWith("paused or paced: held"));
        await("the warning")
                .until(() -> tarry.process().stderr().stream()
                        .anyMatch(line ->
                                line.contains("WARN") && line.contains("Delivery is paused. 3 records are overdue.")));
        assertThat(http.json("GET", "/api/delayed/record?topic=ticks&id=tick")
                        .path("due")
                        .asLong())
                .isBetween(dueMs + 1, dueMs + 200);
        long ordersBefore = clients.recordCount(orders);
        long ticksBefore = clients.recordCount(ticks);

        http.tarry("delayed resume").awaitSuccess();
        await("the deliveries")
                .until(() ->
                        clients.recordCount(orders) > ordersBefore && clients.recordCount(ticks) > ticksBefore + 1);
        assertThat(Clients.values(clients.readAll(orders)).stream().skip(ordersBefore))
                .containsExactly("unseen");
        assertThat(http.get("/api/delayed?topic=orders")).contains("far", "\"count\":1");
    }

    @Test
    void oldClientsCannotMistakeTheRestoredLogForTheOneThatTheyKnew() {
        TestTopic topic = clients.createTopic("orders", 1);
        TestTopic payments = clients.createTopic("payments", 1);
        Producer<String, String> early = clients.producer();
        get(early.send(record(topic, "kept")));
        Producer<String, String> transactional = clients.producer("transactional.id=till");
        transactional.initTransactions();
        transactional.beginTransaction();
        get(transactional.send(record(payments, "first half")));
        transactional.sendOffsetsToTransaction(
                Map.of(topic.partition(0), new OffsetAndMetadata(1)),
                clients.consumer("group.id=tills").groupMetadata());
        backup.take(http);

        get(transactional.send(record(payments, "second half")));
        Producer<String, String> late = clients.producer();
        get(late.send(record(topic, "lost")));
        get(early.send(record(topic, "lost too")));
        Consumer<String, String> consumer = clients.reader(topic);
        assertThat(Clients.values(Clients.take(consumer, 3))).containsExactly("kept", "lost", "lost too");
        tarry.restartAfter(Tarry.Stop.SIGKILL); // The old broker reaches an epoch that the backup does not know.
        get(late.send(record(topic, "lost in the next epoch")));
        Clients.take(consumer, 1);
        consumer.pause(topic.partitions());

        assertThat(loseTheDiskAndRestore()).contains("Aborted 1 transaction(s) that were open then.");

        assertThatThrownBy(transactional::commitTransaction).isInstanceOf(KafkaException.class);
        List<String> fresh = Clients.numbered("new", 6);
        List<Producer<String, String>> producers = List.of(clients.producer(), late, early);
        IntStream.range(0, fresh.size()).forEach(n -> get(producers.get(n % 3).send(record(topic, fresh.get(n)))));
        consumer.resume(topic.partitions());
        assertThat(Clients.values(Clients.take(consumer, fresh.size())))
                .as("the consumer has gone back to where the logs differ")
                .isEqualTo(fresh);

        Producer<String, String> successor = clients.producer("transactional.id=till");
        successor.initTransactions();
        successor.beginTransaction();
        get(successor.send(record(payments, "whole")));
        successor.commitTransaction();
        assertThat(Clients.values(Clients.take(clients.reader(payments, "isolation.level=read_committed"), 1)))
                .containsExactly("whole");
        assertThat(clients.consumer("group.id=tills").committed(Set.of(topic.partition(0))))
                .containsEntry(topic.partition(0), null);
    }

    @Test
    void damagedBackupIsRefusedAndMendedByTheNextRun() throws IOException {
        http.send("{'topic': 'orders', 'value': '" + "x".repeat(600_000) + "'}");
        backup.take(http);
        Path damaged = backup.largestFile();
        try (var file = FileChannel.open(damaged, StandardOpenOption.WRITE)) {
            file.write(UTF_8.encode("y"), 100_000);
        }
        try (var target = new Tarry()) {
            assertRefused(backup.restore(target.dataFolder()), damaged + " is damaged");
            assertRefused(target.launch(), "did not finish");

            assertThat(backup.take(http)).isGreaterThan(600_000);

            backup.restore(target.dataFolder()).awaitSuccess();
            assertRefused(backup.restore(target.dataFolder()), "is not empty");
            try (var restored = new Clients(target.start())) {
                assertThat(Clients.values(restored.readAll(new TestTopic("orders", Uuid.ZERO_UUID, 1))))
                        .containsExactly("x".repeat(600_000));
            }
        }
        Files.writeString(backup.folder.resolve("backup.json"), "{\"format\": 1, \"files\": [");
        assertRefused(backup.restore(tarry.dataFolder(), "--dry-run"), "backup.json is damaged");
    }

    @Test
    void backupReplacesNeitherThatOfAnotherBrokerNorOtherFiles() {
        backup.take(http);
        assertRefused(http.tarry("backup --to " + tarry.dataFolder()), "not part of a backup");

        tarry.process().close();
        Build.delete(tarry.dataFolder());
        tarry.start();

        assertRefused(backup.start(http, "--json"), "has a backup of the cluster");
    }

    private static void assertRefused(ChildProcess command, String reason) {
        assertThat(command.awaitExit()).isOne();
        assertThat(command.stderr()).last().asString().contains(reason);
    }
}
