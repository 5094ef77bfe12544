package io.tarry.it.store;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.TestTimeout.await;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Browser;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTopic;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;

/** A pending record's bytes change on the disk of a running broker, whose release is paused meanwhile. */
class DamagedTimerIT {
    @Test
    void operatorListsAndDropsARecordThatWasSetAside() throws IOException {
        var http = new Http(Ports.reserve());
        try (var tarry = new Tarry()
                        .withVariable("TARRY_HTTP_PORT", "" + http.port())
                        .start();
                var clients = new Clients(tarry)) {
            TestTopic topic = scheduleThreeAndDamageOne(clients, tarry);

            assertThat(Clients.values(Clients.take(clients.reader(topic), 2))).containsExactly("first", "last");
            await("the metric").until(() -> http.get("/metrics").contains("tarry_delayed_damaged 1.0"));
            assertThat(tarry.process().stderr())
                    .anyMatch(line -> line.contains("ERROR") && line.contains("tarry delayed damaged"));
            assertThat(http.tarry("delayed damaged").awaitSuccess())
                    .hasSize(2)
                    .last()
                    .asString()
                    .contains(topic.name(), "Victim");
            assertThat(http.tarry("delayed damaged --drop").awaitExit()).isEqualTo(2);
            assertThat(http.tarry("delayed damaged --drop --handle 0-999").awaitExit())
                    .isEqualTo(1);
            assertThat(http.tarry("delayed damaged --drop --all").awaitSuccess())
                    .containsExactly("Dropped 1.");
            assertThat(http.tarry("delayed damaged --json").awaitSuccess()).isEmpty();
            assertThat(http.get("/metrics")).contains("tarry_delayed_damaged 0.0");
        }
    }

    @Test
    void consoleWarnsOfARecordThatWasSetAsideAndDropsIt() throws IOException {
        int httpPort = Ports.reserve();
        try (var browser = new Browser(httpPort);
                var tarry = new Tarry()
                        .withVariable("TARRY_HTTP_PORT", "" + httpPort)
                        .start();
                var clients = new Clients(tarry)) {
            TestTopic topic = scheduleThreeAndDamageOne(clients, tarry);

            browser.open("overview")
                    .seesIn("#banner", "could not be read")
                    .click("See Health")
                    .seesColumn("Damage", 1, topic.name());

            browser.click("Drop…")
                    .click("Drop it")
                    .sees("Dropped 1 damaged record.")
                    .seesNo("could not be read");
        }
    }

    @Test
    void leaderReleasesAFollowersCopyOfItsDamagedRecord() throws IOException {
        try (var cluster = new TestCluster().start();
                var clients = new Clients(cluster)) {
            TestNode leader = cluster.leader();
            TestTopic topic = scheduleThreeAndDamageOne(clients, leader.tarry());

            assertThat(Clients.values(Clients.take(clients.reader(topic), 3)))
                    .containsExactly("first", "victim", "last");
            assertThat(leader.http().get("/api/delayed/damaged")).contains("\"records\":[]");
        }
    }

    private static TestTopic scheduleThreeAndDamageOne(Clients clients, Tarry node) throws IOException {
        TestTopic topic = clients.newTopic(1);
        setPaused(clients, true);
        Producer<String, String> producer = clients.producer();
        List.of("first", "victim", "last").forEach(value -> get(producer.send(record(topic, value, "x-delay=1ms"))));
        Path segment = node.dataFolder().resolve("commitlog/00000000000000000000");
        try (var in = Files.newInputStream(segment);
                var out = FileChannel.open(segment, WRITE)) {
            out.write(ISO_8859_1.encode("V"), new String(in.readNBytes(1 << 20), ISO_8859_1).indexOf("victim"));
        }
        setPaused(clients, false);
        return topic;
    }

    private static void setPaused(Clients clients, boolean paused) {
        var change = new AlterConfigOp(new ConfigEntry("delay.release.paused", "" + paused), AlterConfigOp.OpType.SET);
        get(clients.admin()
                .incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.BROKER, ""), List.of(change)))
                .all());
    }
}
