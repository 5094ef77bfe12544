package io.tarry.it.cluster;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.Tarry.DiskFault;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTopic;
import java.net.http.HttpResponse;
import java.util.List;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A node whose disk stalls or fills up, while its process and its network stay healthy. */
class SickDiskIT {
    @AutoClose
    private final TestCluster cluster = new TestCluster(
            "log.segment.bytes=" + (1 << 20), "log.retention.check.interval.ms=100", "cluster.cleaning.hold.ms=0");

    @Test
    void leaderWhoseDiskStallsStepsAsideAndRejoinsWhenItResponds() {
        cluster.withEachNode(Tarry::withFaultyDisk).start();
        try (var clients = new Clients(cluster)) {
            TestTopic topic = clients.newTopic(1);
            Producer<String, String> producer = clients.producer();
            get(producer.send(record(topic, "before")));
            TestNode sick = cluster.leader();

            sick.tarry().setDiskFault(DiskFault.STALLED, true);
            get(producer.send(record(topic, "during")));

            assertThat(cluster.leaderAmong(cluster.allBut(sick))).isNotEqualTo(sick);
            assertThat(sick.http().call("GET", "/health", "").statusCode()).isEqualTo(200);
            assertThat(sick.http().call("GET", "/ready", "").statusCode()).isEqualTo(503);
            assertThat(sick.tarry().process().stderr())
                    .anyMatch(line -> line.contains("does not respond. It gives up the lead"));
            sick.tarry().setDiskFault(DiskFault.STALLED, false);
            cluster.awaitInSync();
            assertThat(Clients.values(clients.readAll(topic))).containsExactly("before", "during");
            assertThat(sick.tarry().process().stderr())
                    .noneMatch(line -> line.strip().startsWith("at "));
        }
    }

    @Test
    void followerWithAFullDiskIsNotReadyLetsTheOthersCleanAndRejoinsOnceTheLiveDataFits() {
        cluster.withEachNode(node -> {});
        TestNode small = cluster.node(3);
        small.tarry().withOwnDisk("24m");
        cluster.start();
        try (var clients = new Clients(cluster)) {
            TestTopic kept = clients.newTopic(1);
            TestTopic burst = clients.newTopic(1);
            Producer<String, String> producer = clients.producer();
            get(producer.send(record(kept, "kept")));
            for (int i = 0; i < 80; i++) {
                get(producer.send(record(burst, "x".repeat(500_000))));
            }
            await("the follower to be full")
                    .until(() -> TestCluster.statusOf(small, cluster.node(1))
                            .path("health")
                            .asText()
                            .equals("disk_full"));
            HttpResponse<String> ready = small.http().call("GET", "/ready", "");
            assertThat(ready.statusCode()).isEqualTo(503);
            assertThat(ready.body()).contains("disk is full");

            get(clients.admin().deleteTopics(List.of(burst.name())).all());

            cluster.awaitInSync();
            assertThat(small.http().call("GET", "/ready", "").statusCode()).isEqualTo(200);
            assertThat(small.http().get("/api/topics")).contains(kept.name()).doesNotContain(burst.name());
            assertThat(small.http().get("/api/topics/" + kept.name() + "/partitions/0/records"))
                    .contains("kept");
        }
    }
}
