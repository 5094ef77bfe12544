package io.tarry.it.cluster;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTopic;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A node that is far behind catches up within its memory and its link, and without pausing the others. */
class CatchingUpIT {
    private static final int MIB = 1 << 20;

    @AutoClose
    private final TestCluster cluster =
            new TestCluster("log.segment.bytes=" + 64 * MIB, "message.max.bytes=" + 11 * MIB);

    private static void fill(Clients clients, TestTopic topic, int records, int bytesEach) {
        Producer<String, String> producer = clients.producer("max.request.size=" + 11 * MIB);
        for (int i = 0; i < records; i++) {
            get(producer.send(record(topic, "x".repeat(bytesEach))));
        }
    }

    @Test
    void smallFollowerGetsPastLargeRecordsAndASlowLinkCarriesEachByteOnce() {
        cluster.withEachNode(node -> node.withJvmOptions("-Xmx256m")).start();
        try (var clients = new Clients(cluster)) {
            TestTopic topic = clients.newTopic(1);
            TestNode leader = cluster.leader();
            TestNode away = cluster.follower();
            assertThat(away.tarry().process().terminate()).isZero();
            fill(clients, topic, 32, 10 * MIB);
            away.tarry().start();
            cluster.awaitInSync();

            // This one frame takes seven seconds, and a request's time-out is five.
            long before = cluster.network().carriedBytes(leader.id(), away.id());
            cluster.network().slow(leader.id(), away.id(), MIB);
            fill(clients, topic, 1, 7 * MIB);
            await("the follower to have it")
                    .until(() -> away.http().get("/api/topics/" + topic.name()).contains("\"end\":33"));
            assertThat(cluster.network().carriedBytes(leader.id(), away.id()) - before)
                    .isLessThan(8L * MIB);
        }
    }

    @Test
    void newMemberResumesItsThrottledCopyAnswersProbesAndCatchesUpWhileWritesGoOn() {
        cluster.start();
        try (var clients = new Clients(cluster)) {
            TestTopic topic = clients.newTopic(1);
            fill(clients, topic, 24, MIB);
            TestNode leader = cluster.leader();
            TestNode newcomer = cluster.newNode(4);
            newcomer.tarry().withVariable("TARRY_CLUSTER_COPY_BYTES_PER_SECOND", "" + 4 * MIB);
            cluster.launchAsMember(newcomer);
            await("a third of the copy").until(() -> cluster.network().carriedBytes(leader.id(), 4) > 8 * MIB);
            assertThat(newcomer.http().call("GET", "/health", "").statusCode()).isEqualTo(200);
            assertThat(newcomer.http().call("GET", "/ready", "").statusCode()).isEqualTo(503);
            newcomer.tarry().process().close();

            newcomer.tarry().launch();
            await("the copy to go on")
                    .until(() ->
                            newcomer.tarry().process().stderr().stream().anyMatch(line -> line.contains("Copying")));
            // The copy is held up meanwhile, so that these records are left for the catching up.
            cluster.network().cut(leader.id(), 4);
            fill(clients, topic, 12, MIB);
            cluster.network().heal();
            await("the copy to end")
                    .until(() ->
                            newcomer.tarry().process().stderr().stream().anyMatch(line -> line.contains("Copied")));
            cluster.network().slow(leader.id(), 4, MIB);
            long copied = cluster.network().carriedBytes(leader.id(), 4);
            assertThat(copied).isLessThan(28L * MIB);

            await("the catching up to begin")
                    .until(() -> cluster.network().carriedBytes(leader.id(), 4) > copied + MIB);
            get(clients.producer().send(record(topic, "meanwhile")));
            assertThat(TestCluster.status(leader).path("nodes")).hasSize(3);
            cluster.network().heal();
            cluster.awaitInSync();
        }
    }

    @Test
    void copyFromANodeThatGoesSilentIsGivenUpLongBeforeItsCallTimesOut() {
        cluster.start();
        try (var clients = new Clients(cluster)) {
            fill(clients, clients.newTopic(1), 12, MIB);
            TestNode leader = cluster.leader();
            TestNode newcomer = cluster.newNode(4);
            newcomer.tarry().withVariable("TARRY_CLUSTER_COPY_BYTES_PER_SECOND", "" + 4 * MIB);
            cluster.launchAsMember(newcomer);
            await("the copy to begin").until(() -> cluster.network().carriedBytes(leader.id(), 4) > MIB);

            cluster.allBut(leader).forEach(other -> cluster.network().cut(leader.id(), other.id()));

            await("the copy from another node")
                    .until(() ->
                            newcomer.tarry().process().stderr().stream().anyMatch(line -> line.contains("Copied")));
            assertThat(newcomer.tarry().process().stderr())
                    .anyMatch(line ->
                            line.contains("Could not copy the log of node " + leader.id() + ": it is out of touch"));
        }
    }
}
