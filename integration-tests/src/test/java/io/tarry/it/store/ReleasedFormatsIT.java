package io.tarry.it.store;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.Clients.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Opens a data folder from each format and feature level. A build of that level wrote each one and was then killed, so each has
 * packed files and a tail to replay. Never change these folders. Add another for a new format.
 */
class ReleasedFormatsIT {
    private final int httpPort = Ports.reserve();

    @AutoClose
    private final Tarry tarry = new Tarry().withOptions("--test-clock", "--http-port", "" + httpPort);

    @ParameterizedTest
    @ValueSource(strings = {"format-1", "feature-level-2", "feature-level-4", "backup-1"})
    void folderOpensWhole(String name) throws URISyntaxException {
        if (name.startsWith("backup")) {
            restore(name);
        } else {
            unpack(name, tarry.dataFolder());
        }

        try (var clients = new Clients(tarry.start())) {
            assertThat(get(clients.admin().listTopics().names()))
                    .filteredOn(topic -> !topic.matches("relayed|tarry-dead-letters"))
                    .containsExactlyInAnyOrder("plain", "later", "ledger", "compacted");
            assertThat(values(take(clients.reader(topic("plain")), 15)))
                    .isEqualTo(Clients.numbered("record ", 20).subList(5, 20));
            assertThat(values(take(clients.reader(topic("compacted")), 1))).containsExactly("version 19");
            assertThat(get(clients.admin().listConsumerGroupOffsets("readers").partitionsToOffsetAndMetadata())
                            .values())
                    .extracting(OffsetAndMetadata::offset)
                    .containsExactly(7L);

            clients.producer("transactional.id=writer").initTransactions();
            get(clients.producer().send(Clients.record(topic("ledger"), "new")));
            assertThat(values(take(clients.reader(topic("ledger"), "isolation.level=read_committed"), 2)))
                    .containsExactly("committed", "new");

            var http = new Http(httpPort);
            assertThat(http.get("/api/topics/plain/find?key=key%2012")).contains("record 12");
            http.call("POST", "/api/delayed/resume", ""); // A restored broker starts paused.
            http.call("POST", "/api/clock/advance?by=3003d", "");
            assertThat(values(take(clients.reader(topic("later")), 4)))
                    .containsExactly("released", "pending", "replacement", "from a transaction");
        }
    }

    /** This folder also has what level 3 added. Its relay had forwarded two records. */
    @Test
    void schedulesAndTheRelaysPositionsSurvive() throws URISyntaxException {
        unpack("feature-level-4", tarry.dataFolder());
        // Nothing listens at that port, so the relay stays where the folder left it.
        tarry.withSettings(List.of(
                "relay.bootstrap.servers=127.0.0.1:" + Ports.reserve(), "relay.topics=relayed", "relay.inbox.topic="));

        try (var clients = new Clients(tarry.start())) {
            var http = new Http(httpPort);
            assertThat(http.json("GET", "/api/delayed/history?topic=relayed&id=cancelled")
                            .findValuesAsText("event"))
                    .containsExactly("scheduled", "cancelled");
            assertThat(http.json("GET", "/api/delayed?topic=relayed&tag=user-1").findValuesAsText("id"))
                    .containsExactly("tagged");

            http.call("POST", "/api/clock/advance?by=3003d", "");
            assertThat(values(take(clients.reader(topic("relayed")), 5)))
                    .containsExactly("forwarded", "second", "tagged", "yearly", "yearly");
            assertThat(http.get("/metrics")).contains("tarry_relay_lag{topic=\"relayed\"} 3.0");
        }
    }

    /** Both are of a cluster of one node and three shards. The folder knows that node's address, and has an open transaction on the topic "spread". */
    @ParameterizedTest
    @ValueSource(strings = {"feature-level-5", "backup-2"})
    void folderWithSeveralShardsOpensWhole(String name) throws URISyntaxException {
        if (name.startsWith("backup")) {
            restore(name);
        } else {
            unpack(name, tarry.dataFolder());
        }
        tarry.withSettings(List.of("controller.quorum.voters=1@127.0.0.1:10292"));
        try (var clients = new Clients(tarry.start())) {
            var http = new Http(httpPort);
            await("three leaders")
                    .until(() -> http.get("/metrics").contains("tarry_cluster_shards_moving 0.0")
                            && http.get("/metrics").contains("tarry_cluster_shards_without_leader 0.0"));
            assertThat(get(clients.admin().listTopics().names())).containsExactlyInAnyOrder("orders", "spread");
            assertThat(http.json("GET", "/api/topics/spread").findValuesAsText("shard"))
                    .containsExactly("2", "0", "1");
            assertThat(http.json("GET", "/api/delayed?topic=orders").findValuesAsText("id"))
                    .containsExactly("a");

            clients.producer("transactional.id=open").initTransactions();
            http.call("POST", "/api/delayed/resume", "");
            http.call("POST", "/api/clock/advance?by=3003d", "");
            assertThat(values(take(clients.reader(topic("orders")), 1))).containsExactly("pending");
            assertThat(values(take(
                            clients.reader(
                                    new TestTopic("spread", Uuid.ZERO_UUID, 3), "isolation.level=read_committed"),
                            6)))
                    .containsExactlyInAnyOrder("committed", "committed", "committed", "later", "later", "later");
        }
    }

    /** The first backup was taken from a broker that ran on the folder of feature level 4, and the second from that of level 5. */
    private void restore(String name) throws URISyntaxException {
        Path backup = Build.newFolder("backup");
        unpack(name, backup);
        Tarry.run(
                        "restore",
                        "--from",
                        backup.toString(),
                        "--data-dir",
                        tarry.dataFolder().toString())
                .awaitSuccess();
        Build.delete(backup);
    }

    private void unpack(String name, Path folder) throws URISyntaxException {
        Path archive =
                Path.of(getClass().getResource("/formats/" + name + ".tar.gz").toURI());
        ChildProcess.start(List.of("tar", "-xzf", archive.toString(), "-C", folder.toString()))
                .awaitSuccess();
    }

    private static TestTopic topic(String name) {
        return new TestTopic(name, Uuid.ZERO_UUID, 1);
    }
}
