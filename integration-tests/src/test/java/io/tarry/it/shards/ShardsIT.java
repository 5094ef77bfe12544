package io.tarry.it.shards;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.Clients.values;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.it.harness.Browser;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.SharedKafka;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTopic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** One cluster of four nodes and four shards, so that every node lacks one shard. The nodes have small heaps. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ShardsIT {
    private static final String COMMITTED_ONLY = "isolation.level=read_committed";

    @AutoClose
    private final TestCluster cluster = new TestCluster(
                    "cluster.shards=4",
                    "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                    "allow.everyone.if.no.acl.found=true",
                    "group.share.min.heartbeat.interval.ms=200",
                    "group.share.heartbeat.interval.ms=200",
                    "relay.bootstrap.servers=" + SharedKafka.BROKER.address(),
                    "relay.topics=sharded-.*",
                    "relay.name=sharded",
                    "relay.inbox.topic=sharded-inbox",
                    "relay.dead.letter.topic=sharded-dead")
            .withNodes(4)
            .withEachNode(node -> node.withJvmOptions("-Xmx256m"))
            .start();

    @AutoClose
    private final Clients clients = new Clients(cluster);

    /** The API of the node that does not have shard 0. */
    private final Http http = cluster.nodes().stream()
            .filter(Predicate.not(cluster.replicasOf(0)::contains))
            .findAny()
            .orElseThrow()
            .http();

    @AfterAll
    void noNodeHasLoggedAStackTrace() {
        assertThat(cluster.nodes())
                .flatMap(node -> node.tarry().process().stderr())
                .noneMatch(line -> line.strip().startsWith("at "));
    }

    @Test
    void metadataNamesTheTrueLeaderAndReplicasOfEachPartition() {
        TestTopic topic = clients.newTopic(4, "shards=4");
        TopicDescription described = get(clients.admin()
                        .describeTopics(List.of(topic.name()))
                        .allTopicNames())
                .get(topic.name());

        assertThat(described.partitions())
                .extracting(partition -> partition.leader().id())
                .containsExactlyInAnyOrder(1, 2, 3, 4);
        for (var partition : described.partitions()) {
            int shard = shardOf(topic, partition.partition());
            assertThat(partition.leader().id())
                    .isEqualTo(cluster.leaderOf(shard).id());
            assertThat(partition.replicas())
                    .extracting(Node::id)
                    .hasSize(3)
                    .containsExactlyInAnyOrderElementsOf(
                            cluster.replicasOf(shard).stream().map(TestNode::id).toList());
        }
        assertThat(get(clients.admin().describeLogDirs(List.of(1)).allDescriptions())
                        .get(1))
                .hasSize(3);
    }

    @Test
    void transactionCommitsRecordsCancelsAndOffsetsOnAllShardsOrOnNone() {
        TestTopic events = clients.newTopic(4, "shards=4");
        List<TestTopic> timeouts = List.of(clients.newTopic(1), clients.newTopic(1), clients.newTopic(1));
        timeouts.forEach(topic ->
                get(clients.producer().send(Clients.record(topic, "time-out", "x-delay=1h", "x-delay-id=order"))));
        String group = Clients.uniqueName("group");
        Consumer<String, String> member = clients.consumer("group.id=" + group);
        Producer<String, String> producer = clients.producer("transactional.id=" + Clients.uniqueName("shop"));
        producer.initTransactions();

        for (boolean commits : List.of(false, true)) {
            assertThat(timeouts).allMatch(topic -> pendingIn(topic) == 1);
            producer.beginTransaction();
            sendToEachPartition(producer, events, commits ? "committed" : "aborted");
            timeouts.forEach(topic -> get(producer.send(Clients.record(topic, null, "x-delay-cancel=order"))));
            producer.sendOffsetsToTransaction(
                    Map.of(events.partition(1), new OffsetAndMetadata(commits ? 1 : 99)), member.groupMetadata());
            if (commits) {
                producer.commitTransaction();
            } else {
                producer.abortTransaction();
            }
        }

        assertThat(timeouts).allMatch(topic -> pendingIn(topic) == 0);
        assertThat(values(take(clients.reader(events, COMMITTED_ONLY), 4))).containsOnly("committed");
        assertThat(http.json("GET", "/api/group?name=" + group)
                        .at("/partitions/0")
                        .toString())
                .contains("\"committed\":1,\"end\":4,\"lag\":3");
    }

    @Test
    void brokenLinkBetweenTwoLeadersHidesNeitherAndHoldsUpNoTransaction() {
        TestTopic topic = clients.newTopic(4, "shards=4");
        List<TestNode> pair = List.of(cluster.leaderOf(0), cluster.leaderOf(1));
        cluster.network().cut(pair.get(0).id(), pair.get(1).id());
        cluster.network().cut(pair.get(1).id(), pair.get(0).id());
        try {
            await("the outage to be noticed")
                    .until(() -> pair.get(0).tarry().process().stderr().stream()
                            .anyMatch(
                                    line -> line.contains("Node " + pair.get(1).id() + " at")));
            Producer<String, String> producer = clients.producer("transactional.id=" + Clients.uniqueName("split"));
            producer.initTransactions();
            producer.beginTransaction();
            sendToEachPartition(producer, topic, "across");
            producer.commitTransaction();

            assertThat(values(take(clients.reader(topic, COMMITTED_ONLY), 4))).containsOnly("across");
            assertThat(pair)
                    .allSatisfy(node -> assertThat(TestCluster.status(node).path("shards"))
                            .noneMatch(shard -> shard.path("leader").isNull()));
        } finally {
            cluster.network().heal();
            cluster.awaitInSync();
        }
    }

    @Test
    void newProducerFencesTheOldOneOnEveryShard() {
        TestTopic topic = clients.newTopic(4, "shards=4");
        String id = "transactional.id=" + Clients.uniqueName("writer");
        Producer<String, String> old = clients.producer(id);
        old.initTransactions();
        old.beginTransaction();
        sendToEachPartition(old, topic, "fenced");
        clients.producer(id).initTransactions();

        assertThatThrownBy(() -> sendToEachPartition(old, topic, "late"))
                .isInstanceOf(InvalidProducerEpochException.class);
        sendToEachPartition(clients.producer(), topic, "plain");
        assertThat(values(take(clients.reader(topic, COMMITTED_ONLY), 4))).containsOnly("plain");
    }

    @Test
    void shareGroupWorksThroughASpreadTopicAndEachDeadLetterStaysOnItsShard() {
        TestTopic jobs = clients.newTopic(4, "shards=4");
        TestTopic letters = clients.newTopic(1, "errors.deadletterqueue.group.enable=true");
        String group = clients.newShareGroup("errors.deadletterqueue.topic.name=" + letters.name());
        sendToEachPartition(clients.producer(), jobs, "job");
        ShareConsumer<String, String> worker = clients.worker(group, jobs, "fetch.max.wait.ms=50");

        await("a dead letter for each job").until(() -> {
            worker.poll(Duration.ofMillis(50)).forEach(job -> worker.acknowledge(job, AcknowledgeType.REJECT));
            return clients.recordCount(letters) == 4;
        });
        assertThat(clients.readAll(letters))
                .allMatch(letter -> shardOf(letters, letter.partition())
                        == shardOf(jobs, (int) Clients.longHeader(letter, "__dlq.errors.partition")));
        JsonNode described = http.json("GET", "/api/group?name=" + group);
        assertThat(described.path("partitions"))
                .hasSize(4)
                .allMatch(partition -> partition.path("end").asInt() == 1
                        && partition.path("lag").asInt() == 0);
    }

    @Test
    void aclAndQuotaAreInForceOnEveryShardWhenTheyAreConfirmed() {
        TestTopic topic = clients.newTopic(4, "shards=4");
        var pattern = new ResourcePattern(ResourceType.TOPIC, topic.name(), PatternType.LITERAL);
        get(clients.admin()
                .createAcls(List.of(new AclBinding(
                        pattern, new AccessControlEntry("User:*", "*", AclOperation.READ, AclPermissionType.ALLOW))))
                .all());
        for (TopicPartition partition : topic.partitions()) {
            assertThatThrownBy(() -> get(clients.producer("enable.idempotence=false")
                            .send(new ProducerRecord<>(topic.name(), partition.partition(), null, "refused"))))
                    .isInstanceOf(TopicAuthorizationException.class);
        }
        assertThat(http.call(
                                "POST",
                                "/api/records",
                                "{\"topic\": \"%s\", \"value\": \"refused\"}".formatted(topic.name()))
                        .statusCode())
                .isEqualTo(403);

        TestTopic open = clients.newTopic(4, "shards=4");
        clients.setQuota("client-id", "slow", "producer_byte_rate", 1000);
        for (TopicPartition partition : open.partitions()) {
            Producer<String, String> slow = clients.producer("client.id=slow");
            get(slow.send(new ProducerRecord<>(open.name(), partition.partition(), null, "x".repeat(20_000))));
            assertThat(slow.metrics().entrySet())
                    .anyMatch(metric -> metric.getKey().name().equals("produce-throttle-time-max")
                            && (Double) metric.getValue().metricValue() > 0);
            slow.close(Duration.ZERO);
        }
    }

    @Test
    void pendingRecordsOfAllShardsAreListedByDueTimeAndEditedByHandle() {
        TestTopic topic = clients.newTopic(4, "shards=4");
        http.send(IntStream.range(0, 20)
                .mapToObj(i -> "{'topic': '%s', 'partition': %d, 'value': 'v%d', 'delay': '%dh'}"
                        .formatted(topic.name(), i * i % 7 % 4, i, i + 1))
                .collect(Collectors.joining(",", "[", "]")));

        List<JsonNode> listed = pages("/api/delayed?limit=3&topic=" + topic.name(), "cursor", "next");
        assertThat(listed).extracting(record -> record.path("value").asText()).isEqualTo(Clients.numbered("v", 20));
        assertThat(pages("/api/delayed?limit=7", "cursor", "next")).containsSubsequence(listed);
        assertThat(http.json("GET", "/api/delayed/timeline?topic=" + topic.name())
                        .path("counts")
                        .valueStream()
                        .mapToInt(JsonNode::asInt)
                        .sum())
                .isEqualTo(20);

        JsonNode elsewhere = listed.stream()
                .filter(record -> record.path("handle").asText().contains(":"))
                .findFirst()
                .orElseThrow();
        String handle = elsewhere.path("handle").asText();
        assertThat(http.json("GET", "/api/delayed/record?handle=" + handle)).isEqualTo(elsewhere);
        Consumer<String, String> timers = clients.consumer();
        timers.assign(List.of(new TopicPartition("SCHEDULE_TOPIC_XXXX." + handle.split(":", 2)[0], 18)));
        await("the timer in its shard's schedule topic").until(() -> {
            var seen = new ArrayList<String>();
            timers.poll(Duration.ofMillis(100)).forEach(timer -> seen.add(timer.value()));
            return seen.contains(elsewhere.path("value").asText());
        });
        assertThat(http.json("POST", "/api/delayed/cancel?handle=" + handle)
                        .path("cancelled")
                        .asBoolean())
                .isTrue();
        assertThat(http.json("POST", "/api/delayed/release?all=true&topic=" + topic.name())
                        .toString())
                .isEqualTo("{\"released\":true,\"count\":19,\"skipped\":0,\"next\":null}");
        assertThat(clients.readAll(topic)).hasSize(19);
    }

    @Test
    void idsAreRefusedInASpreadTopicAndOneBadRecordKeepsAllShardsFromStoringAny() {
        TestTopic spread = clients.newTopic(4, "shards=4");
        TestTopic plain = clients.newTopic(1);

        assertThatThrownBy(
                        () -> get(clients.producer().send(Clients.record(spread, "v", "x-delay=1h", "x-delay-id=a"))))
                .isInstanceOf(InvalidRecordException.class)
                .hasMessageContaining("spread over shards");
        assertThat(http.call("POST", "/api/delayed/cancel?id=a&topic=" + spread.name(), "")
                        .body())
                .contains("no ids or tags");
        String records =
                "[{\"topic\": \"%s\"}, {\"topic\": \"never-made\"}, {\"topic\": \"%s\", \"id\": \"a\", \"delay\": \"1h\"}]"
                        .formatted(plain.name(), spread.name());
        assertThat(http.call("POST", "/api/records", records).body()).contains("\"index\":2");
        assertThat(clients.recordCount(plain)).isZero();
        assertThat(http.call("GET", "/api/topics/never-made", "").statusCode()).isEqualTo(404);

        http.send("[{'topic': 'made-by-http', 'id': 'a', 'every': '1h'}, {'topic': '%s'}]".formatted(plain.name()));
        assertThat(http.json("GET", "/api/delayed/history?topic=made-by-http&id=a")
                        .findValuesAsText("event"))
                .containsExactly("scheduled");
    }

    @Test
    void recordsOfASpreadTopicArePagedInBothDirectionsAndFoundByKey() {
        TestTopic topic = clients.newTopic(4, "shards=4");
        Producer<String, String> producer = clients.producer();
        long startMs = System.currentTimeMillis() - 1000;
        IntStream.range(0, 20)
                .forEach(i -> get(
                        producer.send(new ProducerRecord<>(topic.name(), i * i % 7 % 4, startMs + i, "k", "v" + i))));
        String records = "/api/topics/" + topic.name() + "/records?limit=3";

        JsonNode newest = http.json("GET", records);
        assertThat(newest.path("records").findValuesAsText("value")).containsExactly("v17", "v18", "v19");
        assertThat(pages(records, "before", "previous"))
                .extracting(record -> record.path("value").asText())
                .containsExactlyInAnyOrderElementsOf(Clients.numbered("v", 20));
        JsonNode older =
                http.json("GET", records + "&before=" + newest.path("previous").asText());
        assertThat(http.json("GET", records + "&after=" + older.path("next").asText())
                        .path("records"))
                .isEqualTo(newest.path("records"));
        assertThat(http.json("GET", records + "&from=" + (startMs + 5))
                        .path("records")
                        .findValuesAsText("value"))
                .containsExactly("v5", "v6", "v7");
        await("the key index")
                .untilAsserted(
                        () -> assertThat(pages("/api/topics/" + topic.name() + "/find?key=k&limit=6", "cursor", "next"))
                                .extracting(record -> record.path("value").asText())
                                .isEqualTo(Clients.numbered("v", 20)));
        assertThat(http.json("GET", "/api/topics?contains=" + topic.name())
                        .at("/topics/0/offsets")
                        .asInt())
                .isEqualTo(20);
    }

    @Test
    void everyShardRelaysItsOwnPartitionsAndTheInboxFeedsShardZero() {
        try (var kafka = new Clients(SharedKafka.BROKER)) {
            TestTopic target = kafka.createTopic(Clients.uniqueName("sharded"), 1);
            sendToEachPartition(
                    clients.producer(),
                    clients.newTopic(4, "shards=4", "relay.topic=" + target.name()),
                    "from a shard");
            await("the inbox")
                    .until(() -> get(kafka.admin().listTopics().names()).contains("sharded-inbox"));
            get(kafka.producer()
                    .send(new ProducerRecord<>(
                            "sharded-inbox",
                            null,
                            "k",
                            "from the inbox",
                            Headers.parse("x-deliver-to=" + target.name(), "x-delay=10"))));

            assertThat(values(take(kafka.reader(target, COMMITTED_ONLY), 5)))
                    .containsOnly("from a shard", "from the inbox");
            assertThat(shardOf(target, 0)).isZero();
            await("the relay's counts")
                    .until(() ->
                            http.json("GET", "/api/relay").path("forwarded").asInt() == 5);
        }
    }

    @Test
    void statusAndMetricsShowTheShards() {
        assertThat(http.tarry("cluster status").awaitSuccess())
                .anyMatch(line -> line.matches("SHARD +LEADER +EPOCH +REPLICAS.*"))
                .anyMatch(line -> line.matches("3 +\\d +\\d+ +\\d,\\d,\\d .*"));
        assertThat(http.get("/metrics").lines())
                .contains(
                        "tarry_cluster_shards 4.0",
                        "tarry_cluster_shards_without_leader 0.0",
                        "tarry_cluster_members 4.0")
                .filteredOn(line -> line.startsWith("tarry_shard_is_leader"))
                .hasSize(3)
                .filteredOn(line -> line.endsWith(" 1.0"))
                .hasSize(1);
        assertThat(http.json("GET", "/api/status").path("problems")).isEmpty();
        assertThat(http.json("POST", "/api/cluster/balance?dryRun=true").toString())
                .isEqualTo("{\"moves\":[],\"leaders\":[]}");
        assertThat(http.call("POST", "/api/cluster/shards?count=2", "").body()).contains("a shard cannot be removed");
        assertThat(http.call("POST", "/api/cluster/shards?count=256", "").body())
                .contains("would have 192 replicas, and its heap has room for 16");
        assertThat(http.call("POST", "/api/cluster/move?shard=9&from=1&to=2", "")
                        .body())
                .contains("shards 0 to 3");
    }

    @Test
    void consoleShowsTheShardsAndActsOnARecordOfAnyOfThem() {
        TestTopic topic = clients.newTopic(4, "shards=4");
        int partition = shardOf(topic, 0) == 0 ? 1 : 0;
        http.send("{'topic': '%s', 'partition': %d, 'value': 'far away', 'delay': '1h'}"
                .formatted(topic.name(), partition));
        try (var browser = new Browser(http.port())) {
            browser.open("health")
                    .seesColumn("Shards", 5, "ok", "ok", "ok", "ok")
                    .screenshot("shards");
            browser.open("topic?tab=partitions&name=" + topic.name())
                    .seesColumn(
                            "Partitions",
                            2,
                            IntStream.range(0, 4)
                                    .mapToObj(index -> "" + shardOf(topic, index))
                                    .toArray(String[]::new));
            browser.open("pending?topic=" + topic.name())
                    .openRow("far away")
                    .click("Deliver now…")
                    .click("Deliver it");
            assertThat(values(take(clients.reader(topic), 1))).containsExactly("far away");
        }
    }

    private static void sendToEachPartition(Producer<String, String> producer, TestTopic topic, String value) {
        topic.partitions().stream()
                .map(each -> producer.send(new ProducerRecord<>(each.topic(), each.partition(), null, value)))
                .toList()
                .forEach(Clients::get);
    }

    private int shardOf(TestTopic topic, int partition) {
        return http.json("GET", "/api/topics/" + topic.name())
                .path("partitions")
                .get(partition)
                .get("shard")
                .asInt();
    }

    private int pendingIn(TestTopic topic) {
        return http.json("GET", "/api/delayed/stats?topic=" + topic.name())
                .path("pending")
                .asInt();
    }

    /** Follows a cursor to the end, and returns the records of all pages. */
    private List<JsonNode> pages(String path, String parameter, String field) {
        var records = new ArrayList<JsonNode>();
        for (String query = ""; query != null; ) {
            JsonNode page = http.json("GET", path + query);
            page.path("records").forEach(records::add);
            query = page.hasNonNull(field)
                    ? "&" + parameter + "=" + page.get(field).asText()
                    : null;
        }
        return records;
    }
}
