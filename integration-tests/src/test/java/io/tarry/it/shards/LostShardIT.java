package io.tarry.it.shards;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.Clients.values;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTopic;
import java.util.HashSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Five nodes and five shards, of which some lose their majority. */
class LostShardIT {
    @AutoClose
    private final TestCluster cluster =
            new TestCluster("cluster.shards=5").withNodes(5).start();

    @AutoClose
    private final Clients clients = new Clients(cluster);

    @Test
    void shardsWithAMajorityGoOnWithoutShardZeroWhichIsThenRecoveredFromItsSurvivor() {
        TestTopic topic = clients.newTopic(5, "shards=5");
        JsonNode partitions = cluster.leader()
                .http()
                .json("GET", "/api/topics/" + topic.name())
                .path("partitions");
        List<List<TestNode>> replicas =
                IntStream.range(0, 5).mapToObj(cluster::replicasOf).toList();
        TestNode survivor = cluster.leader();
        List<TestNode> lost =
                replicas.get(0).stream().filter(Predicate.not(survivor::equals)).toList();
        List<TopicPartition> working = topic.partitions().stream()
                .filter(each -> !replicas.get(
                                partitions.get(each.partition()).path("shard").asInt())
                        .containsAll(lost))
                .toList();
        assertThat(working).hasSizeGreaterThanOrEqualTo(2);
        lost.forEach(node -> node.tarry().process().close());

        // New clients need metadata and a producer id, neither of which may depend on shard 0.
        Producer<String, String> producer = clients.producer();
        working.forEach(each -> get(producer.send(new ProducerRecord<>(
                each.topic(), each.partition(), null, null, "later", Headers.parse("x-delay=100")))));
        Consumer<String, String> reader = clients.consumer();
        reader.assign(working);
        assertThat(values(take(reader, working.size()))).containsOnly("later");
        await("the report of the lost shard")
                .until(() -> survivor.http().get("/api/status").contains("Shard 0 has no leader"));
        assertThat(survivor.http().call("GET", "/ready", "").statusCode()).isEqualTo(200);
        assertThat(survivor.http().json("GET", "/api/topics").path("topics")).hasSize(1);
        assertThat(survivor.http()
                        .call("POST", "/api/topics", "{\"name\": \"new\"}")
                        .statusCode())
                .isEqualTo(503);

        recoverFrom(survivor, lost, replicas);
        cluster.awaitInSync();
        try (var load = new SteadyLoad(cluster, clients.newTopic(5, "shards=5"))) {
            load.finishAndCheck();
        }
        assertThat(clients.recordCount(topic)).isEqualTo(working.size());
    }

    /** The two nodes come back with empty disks, so each shard that was on both is recovered from its third replica. */
    private void recoverFrom(TestNode survivor, List<TestNode> lost, List<List<TestNode>> replicas) {
        var restarted = new HashSet<TestNode>();
        for (int shard = 0; shard < replicas.size(); shard++) {
            if (replicas.get(shard).containsAll(lost)) {
                TestNode last = replicas.get(shard).stream()
                        .filter(Predicate.not(lost::contains))
                        .findAny()
                        .orElseThrow();
                if (restarted.add(last)) {
                    assertThat(last.tarry().process().terminate()).isZero();
                }
                Tarry.run(
                                "cluster",
                                "recover",
                                "--data-dir",
                                last.tarry().dataFolder().toString(),
                                "--shard",
                                "" + shard)
                        .awaitSuccess();
            }
        }
        assertThat(restarted).contains(survivor);
        restarted.forEach(node -> node.tarry().launch());
        lost.forEach(TestCluster::wipe);
    }
}
