package io.tarry.it.shards;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTopic;
import io.tarry.store.command.FeatureLevel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Takes one cluster through its life, as docs/cluster.md describes it: from one shard to several, to more nodes and fewer, and through a restore. */
class GrowingClusterIT {
    @AutoClose
    private final TestCluster cluster = new TestCluster("log.segment.bytes=" + (1 << 20)).start();

    @AutoClose
    private final Clients clients = new Clients(cluster);

    @AutoClose
    private final TestCluster restored = new TestCluster();

    private final Path backup = Build.newFolder("backup");

    @Test
    void clusterGrowsAndShrinksWithoutFailingASendAndIsRestoredWhole() {
        TestTopic old = clients.newTopic(1);
        get(clients.producer()
                .send(Clients.record(clients.createTopic("reminders", 1), "reminder", "x-delay=1h", "x-delay-id=a")));
        try (var load = new SteadyLoad(cluster, old)) {
            assertThat(TestCluster.status(cluster.node(1)).path("featureLevel").asInt())
                    .isEqualTo(FeatureLevel.WITH_ONE_SHARD);
            assertThat(cluster.node(1).http().tarry("cluster shards 4").awaitSuccess())
                    .containsExactly("The cluster has 4 shard(s).");
            assertThat(TestCluster.status(cluster.node(1)).path("featureLevel").asInt())
                    .isEqualTo(FeatureLevel.SHARDS);
            load.finishAndCheck();
        }
        TestTopic spread = clients.newTopic(4, "shards=4");
        try (var load = new SteadyLoad(cluster, spread)) {
            addNodeAndBalance();
            load.awaitCommits();
            moveTheLeaderOfShardZero();
            load.awaitCommits();
            cluster.node(2).http().tarry("backup --to " + backup).awaitSuccess();
            removeNode(cluster.node(1));
            load.finishAndCheck();
            cluster.nodes()
                    .forEach(node ->
                            assertThat(node.tarry().process().terminate()).isZero());
            assertThat(cluster.nodes())
                    .flatMap(node -> node.tarry().process().stderr())
                    .noneMatch(line -> line.strip().startsWith("at "));
            assertThat(cluster.node(4).tarry().process().stderr())
                    .anyMatch(line -> line.matches(".* LogCopyReceiver \\(shard [1-3]\\): Copying the log.*"));
            checkStoreTools(cluster.node(4).tarry().dataFolder());
            restoreAndCheck(load);
        }
    }

    private void addNodeAndBalance() {
        TestNode added = cluster.newNode(4);
        cluster.launchAsMember(added);
        await("node 4 to join").until(() -> !added.tarry().process().stdout().isEmpty());
        assertThat(added.tarry().process().stdout().get(0)).contains("has joined as node 4", "tarry cluster balance");

        assertThat(cluster.node(1).http().tarry("cluster balance").awaitSuccess())
                .filteredOn(line -> line.contains("MB to node 4, and take it off node"))
                .hasSize(3);
        added.tarry().awaitReady();
        cluster.awaitInSync();
        assertThat(IntStream.range(0, 4).map(shard -> cluster.leaderOf(shard).id()))
                .containsExactlyInAnyOrder(1, 2, 3, 4);
    }

    private void moveTheLeaderOfShardZero() {
        TestNode from = cluster.leader();
        TestNode to = cluster.nodes().stream()
                .filter(Predicate.not(cluster.replicasOf(0)::contains))
                .findAny()
                .orElseThrow();
        to.http()
                .tarry("cluster move 0 --from %d --to %d".formatted(from.id(), to.id()))
                .awaitSuccess();

        assertThat(cluster.replicasOf(0)).contains(to).doesNotContain(from);
        await("the old replica to be deleted")
                .until(() -> !Files.exists(from.tarry().dataFolder().resolve("commitlog")));
    }

    private void removeNode(TestNode node) {
        assertThat(cluster.node(2).http().tarry("cluster remove " + node.id()).awaitSuccess())
                .containsExactly("Node " + node.id() + " is no longer a member.");
        assertThat(node.tarry().process().awaitExit()).isZero();
        cluster.drop(node);
        cluster.awaitInSync();
    }

    private static void checkStoreTools(Path folder) {
        assertThat(Tarry.run("store", "verify", "--data-dir", folder.toString()).awaitSuccess())
                .filteredOn(line -> line.endsWith("No damage found."))
                .hasSize(4);
        ChildProcess alone = Tarry.run("serve", "--port", "0", "--data-dir", folder.toString());
        assertThat(alone.awaitExit()).isOne();
        assertThat(alone.stderr()).anyMatch(line -> line.contains("has several shards, which only a cluster can run"));
    }

    /** The restored folder goes to a node that is not the first, so that nothing depends on the lowest id. */
    private void restoreAndCheck(SteadyLoad load) {
        Path folder = restored.newNode(2).tarry().dataFolder();
        assertThat(Tarry.run("restore", "--from", backup.toString(), "--data-dir", folder.toString())
                        .awaitSuccess())
                .anyMatch(line -> line.contains("has 4 shards"));
        Build.delete(backup);
        try (var after = new Clients(restored.start())) {
            assertThat(load.countWholeTransactions(after)).isPositive();
            Http http = restored.node(3).http();
            assertThat(http.json("GET", "/api/delayed/stats").toString()).contains("\"pending\":1,", "\"paused\":true");
            assertThat(IntStream.range(0, 4))
                    .allMatch(shard -> restored.replicasOf(shard).size() == 3);
            http.json("POST", "/api/delayed/resume");
            TestTopic fresh = after.newTopic(4, "shards=4");
            fresh.partitions()
                    .forEach(each -> get(after.producer()
                            .send(new ProducerRecord<>(
                                    each.topic(),
                                    each.partition(),
                                    null,
                                    null,
                                    "later",
                                    Headers.parse("x-delay=10")))));
            assertThat(take(after.reader(fresh), 4)).hasSize(4);
        }
    }
}
