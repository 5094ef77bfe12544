package io.tarry.it.cluster;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Requests;
import io.tarry.it.harness.Tarry.Stop;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.DescribeQuorumResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.DescribeQuorumRequest;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The tests share one cluster, so each must leave all of its nodes running and in sync. */
class FailoverIT {
    @AutoClose
    private static final TestCluster CLUSTER = startWithRacks();

    @AutoClose
    private final Clients clients = new Clients(CLUSTER);

    private final TestTopic topic = clients.newTopic(1);

    private static TestCluster startWithRacks() {
        var cluster = new TestCluster();
        IntStream.rangeClosed(1, 3).forEach(id -> cluster.newNode(id).tarry().withSetting("broker.rack=rack-" + id));
        return cluster.start();
    }

    @AfterEach
    void mend() {
        CLUSTER.network().heal();
        CLUSTER.nodes().stream()
                .filter(member -> !member.tarry().process().isAlive())
                .forEach(member -> member.tarry().launch());
        CLUSTER.awaitInSync();
    }

    @Test
    void recordsOffsetsTimersAndCancelsOutliveTheLeader() {
        Producer<String, String> producer = clients.producer();
        get(producer.send(record(topic, "plain")));
        get(producer.send(record(topic, "cancelled", "x-delay=1h", "x-delay-id=a")));
        get(producer.send(record(topic, "replaced", "x-delay=1h", "x-delay-id=b")));
        get(producer.send(record(topic, null, "x-delay-cancel=a")));
        String group = Clients.uniqueName("group");
        Map<TopicPartition, OffsetAndMetadata> offsets =
                Map.of(topic.partitions().get(0), new OffsetAndMetadata(1));
        get(clients.admin().alterConsumerGroupOffsets(group, offsets).all());
        Consumer<String, String> reader = clients.reader(topic);
        int firstEpoch = Clients.take(reader, 1).get(0).leaderEpoch().orElseThrow();

        CLUSTER.leader().tarry().process().close();

        TestNode next = CLUSTER.leader();
        assertThat(next.http().get("/api/delayed?topic=" + topic.name()))
                .contains("replaced")
                .doesNotContain("cancelled\"}");
        get(producer.send(record(topic, "replacement", "x-delay=50ms", "x-delay-id=b")));
        ConsumerRecord<String, String> released = Clients.take(reader, 1).get(0);
        assertThat(released.value()).isEqualTo("replacement");
        assertThat(released.leaderEpoch().orElseThrow()).isGreaterThan(firstEpoch);
        assertThat(next.http().get("/metrics")).contains("tarry_delayed_pending 0.0", "tarry_cluster_is_leader 1.0");
        assertThat(get(clients.admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()))
                .isEqualTo(offsets);
    }

    @Test
    void leaderThatIsCutOffAcknowledgesNothingThatNeedsAMajorityAndThenDropsIt() {
        TestNode leader = CLUSTER.leader();
        String[] impatient = {"enable.idempotence=false", "retries=0", "linger.ms=0"};
        Producer<String, String> toAll = clients.producer(impatient);
        Producer<String, String> toOne = clients.producer(
                Stream.concat(Stream.of(impatient), Stream.of("acks=1")).toArray(String[]::new));
        get(toAll.send(record(topic, "before")));
        get(toOne.send(record(topic, "before too")));
        await("both to commit").until(() -> clients.recordCount(topic) == 2);

        CLUSTER.allBut(leader).forEach(other -> CLUSTER.network().cut(leader.id(), other.id()));
        Future<RecordMetadata> needsMajority = toAll.send(record(topic, "needs a majority"));
        Future<RecordMetadata> holds = toOne.send(record(topic, "held", "x-delay=1ms"));

        assertThatThrownBy(() -> get(needsMajority)).isInstanceOf(RetriableException.class);
        assertThatThrownBy(() -> get(holds)).isInstanceOf(RetriableException.class);
        CLUSTER.leaderAmong(CLUSTER.allBut(leader));
        get(clients.producer().send(record(topic, "after")));
        mend();
        assertThat(Clients.values(clients.readAll(topic))).containsExactly("before", "before too", "after");
    }

    /**
     * A client keeps asking the node that it is connected to for as long as that node answers, so the node has to
     * disconnect it.
     */
    @Test
    void followerThatIsCutOffSendsItsClientsToTheOthers() {
        TestNode follower = CLUSTER.allBut(CLUSTER.leader()).get(0);
        List<Consumer<String, String>> consumers = IntStream.range(0, 12)
                .mapToObj(i -> clients.consumer("group.id=" + Clients.uniqueName("group")))
                .toList();
        for (Consumer<String, String> consumer : consumers) {
            consumer.listTopics();
            // After this, the consumer is connected to one of the three nodes instead of its bootstrap address.
            consumer.listTopics();
        }

        CLUSTER.allBut(follower).forEach(other -> {
            CLUSTER.network().cut(follower.id(), other.id());
            CLUSTER.network().cut(other.id(), follower.id());
        });
        await("it to miss the leader")
                .until(() -> TestCluster.status(follower).path("leader").isNull());

        consumers.forEach(consumer ->
                assertThat(consumer.committed(Set.copyOf(topic.partitions()))).hasSize(1));
        try (var wire = new Wire(follower.tarry())) {
            wire.send(Requests.metadata());
            assertThat(wire.isHungUpOn()).isTrue();
        }
        mend();
        try (var own = new Clients(follower.tarry())) {
            get(own.producer().send(record(topic, "through the follower")));
        }
    }

    @Test
    void withoutAMajorityNothingIsAcknowledgedAndTheNodeSaysSo() {
        TestNode last = CLUSTER.leader();
        Producer<String, String> producer =
                clients.producer("request.timeout.ms=1000", "delivery.timeout.ms=3000", "max.block.ms=3000");
        get(producer.send(record(topic, "before")));
        CLUSTER.allBut(last).forEach(member -> member.tarry().process().close());

        assertThatThrownBy(() -> get(producer.send(record(topic, "alone"))))
                .isInstanceOf(org.apache.kafka.common.errors.TimeoutException.class);
        await("its status").until(() -> TestCluster.status(last).path("leader").isNull());
        assertThat(last.http().call("GET", "/ready", "").statusCode()).isEqualTo(503);
        ChildProcess status = last.http().tarry("cluster status");
        assertThat(status.awaitExit()).isEqualTo(1);
        assertThat(status.stdout())
                .filteredOn(line -> line.contains("unreachable"))
                .hasSize(2);
    }

    @Test
    void rollingRestartFailsNoSendAndRepeatsNone() {
        // Without idempotence, a write that was stored and not answered would be there twice.
        Producer<String, String> producer =
                clients.producer("enable.idempotence=false", "max.in.flight.requests.per.connection=1", "linger.ms=0");
        var restarted = new AtomicBoolean();
        CompletableFuture<Integer> sent = CompletableFuture.supplyAsync(
                () -> {
                    int count = 0;
                    while (!restarted.get()) {
                        get(producer.send(record(topic, "record " + count++)));
                    }
                    return count;
                },
                task -> new Thread(task).start());

        for (int restart = 0; restart < 2; restart++) {
            TestNode leader = CLUSTER.leader();
            leader.tarry().restartAfter(Stop.SIGTERM);
            CLUSTER.awaitInSync();
            assertThat(CLUSTER.leader()).isNotEqualTo(leader);
        }
        restarted.set(true);

        int count = get(sent);
        assertThat(Clients.values(clients.readAll(topic))).isEqualTo(Clients.numbered("record ", count));
    }

    @Test
    void consumerThatNamesItsRackReadsFromTheFollowerThere() {
        TestNode follower = CLUSTER.follower();
        Consumer<String, String> reader = clients.reader(topic, "client.rack=rack-" + follower.id());
        Producer<String, String> producer = clients.producer("linger.ms=0");
        String large = "x".repeat(100_000);
        long sentBefore = sentBytes(follower);

        await("the follower to serve records").until(() -> {
            get(producer.send(record(topic, large)));
            assertThat(Clients.values(Clients.take(reader, 1))).containsExactly(large);
            return sentBytes(follower) - sentBefore > 3L * large.length();
        });
    }

    @Test
    void fetchThatNamesAPreferredReplicaComesAtOnceAndCarriesNoRecords() {
        get(clients.producer().send(record(topic, "near")));
        TestNode follower = CLUSTER.follower();
        FetchRequestData request = fetch(topic, atOffset(0, 0)).setMinBytes(1).setMaxWaitMs(10 * TestTimeout.LIMIT_MS);

        try (var leader = new Wire(CLUSTER.leader().tarry())) {
            assertThat(FetchResponses.values(leader.fetch(request.setRackId("no such rack"))))
                    .containsExactly("near");
            FetchResponseData opening =
                    leader.fetch(request.setRackId("rack-" + follower.id()).setSessionEpoch(0));
            FetchResponseData next =
                    leader.fetch(request.setSessionId(opening.sessionId()).setSessionEpoch(1));

            assertThat(List.of(opening, next)).allSatisfy(answer -> {
                assertThat(FetchResponses.values(answer)).isEmpty();
                assertThat(FetchResponses.partitions(answer))
                        .extracting(
                                partition -> partition.preferredReadReplica(), partition -> partition.highWatermark())
                        .containsExactly(tuple(follower.id(), 1L));
            });
        }
    }

    @Test
    void anyNodeDescribesTheQuorum() {
        TestNode stopped = CLUSTER.follower();
        stopped.tarry().process().close();
        var request = DescribeQuorumRequest.singletonRequest(new TopicPartition("__cluster_metadata", 0));

        for (TestNode asked : CLUSTER.allBut(stopped)) {
            try (var wire = new Wire(asked.tarry())) {
                await("the quorum to miss a node").untilAsserted(() -> {
                    var answer = wire.call(request, DescribeQuorumResponseData.class);
                    var log = answer.topics().get(0).partitions().get(0);
                    assertThat(log.leaderId()).isEqualTo(CLUSTER.leader().id());
                    assertThat(log.currentVoters())
                            .hasSize(3)
                            .allSatisfy(voter -> assertThat(voter.logEndOffset())
                                    .isEqualTo(voter.replicaId() == stopped.id() ? -1 : log.highWatermark()));
                    assertThat(answer.nodes()).hasSize(3);
                });
            }
        }
    }

    private static long sentBytes(TestNode member) {
        return Long.parseLong(member.http().get("/api/overview").replaceFirst("(?s).*\"sentBytes\":(\\d+).*", "$1"));
    }

    @Test
    void followerPassesOnWhatClientsAskOfAnyNodeAndRefusesTheRest() {
        TestNode follower = CLUSTER.follower();
        var resource = new ConfigResource(ConfigResource.Type.BROKER, "" + follower.id());
        var change = new AlterConfigOp(new ConfigEntry("log.retention.bytes", "123456789"), AlterConfigOp.OpType.SET);

        get(clients.admin()
                .incrementalAlterConfigs(Map.of(resource, List.of(change)))
                .all());

        await("the follower to have its setting")
                .until(() -> get(clients.admin()
                                .describeConfigs(List.of(resource))
                                .all())
                        .get(resource)
                        .get("log.retention.bytes")
                        .value()
                        .equals("123456789"));
        TopicPartitionInfo partition = get(clients.admin()
                        .describeTopics(List.of(topic.name()))
                        .allTopicNames())
                .get(topic.name())
                .partitions()
                .get(0);
        assertThat(partition.leader().id()).isEqualTo(CLUSTER.leader().id());
        assertThat(partition.isr()).extracting(Node::rack).containsExactlyInAnyOrder("rack-1", "rack-2", "rack-3");
    }

    @Test
    void followerAnswersWritesAndQuestionsAboutGroupsOverHttp() {
        Http follower = CLUSTER.follower().http();
        String group = Clients.uniqueName("group");
        get(clients.admin()
                .alterConsumerGroupOffsets(group, Map.of(topic.partition(0), new OffsetAndMetadata(0)))
                .all());

        follower.tarry("send --topic " + topic.name() + " one --delay 1h --id one")
                .awaitSuccess();
        follower.tarry("send --topic " + topic.name() + " two --delay 1h --id two")
                .awaitSuccess();
        assertThat(follower.call("POST", "/api/delayed/cancel?id=one&topic=" + topic.name(), "")
                        .statusCode())
                .isEqualTo(200);
        assertThat(follower.call("POST", "/api/delayed/release?id=two&topic=" + topic.name(), "")
                        .statusCode())
                .isEqualTo(200);

        assertThat(Clients.values(clients.readAll(topic))).containsExactly("two");
        assertThat(follower.get("/api/groups")).contains(group);
        HttpResponse<String> refusal = follower.call("POST", "/api/records", "not JSON");
        assertThat(refusal.statusCode()).isEqualTo(400);
        assertThat(refusal.body()).contains("not JSON");
    }

    @Test
    void topicReportsItsTrueFactorAndAnAssignmentThatWouldBeIgnoredIsRefused() {
        var byFactor = new NewTopic(Clients.uniqueName("topic"), 1, (short) 1);
        var toAll = new NewTopic(Clients.uniqueName("topic"), Map.of(0, List.of(3, 1, 2)));
        var toSome = new NewTopic(Clients.uniqueName("topic"), Map.of(0, List.of(1, 2)));

        CreateTopicsResult result = clients.admin().createTopics(List.of(byFactor, toAll, toSome));

        assertThat(get(result.replicationFactor(byFactor.name()))).isEqualTo(3);
        assertThat(get(result.replicationFactor(toAll.name()))).isEqualTo(3);
        assertThatThrownBy(() -> get(result.values().get(toSome.name())))
                .isInstanceOf(InvalidReplicaAssignmentException.class)
                .hasMessageContaining("[1, 2, 3]");
    }

    @Test
    void newLeaderDoesNotLetLaterBatchesOvertakeAFirstOneThatIsStuckAtTheFormerLeader() {
        long producerId;
        try (var former = new Wire(CLUSTER.leader().tarry())) {
            producerId = former.newProducerId();
        }
        CLUSTER.leader().tarry().process().close();

        try (var next = new Wire(CLUSTER.leader().tarry())) {
            WireBatch second = WireBatch.of("second").from(producerId, 0, 1);
            ProduceResponseData early = next.call(Requests.produce(topic, 0, second), ProduceResponseData.class);
            short error = early.responses()
                    .iterator()
                    .next()
                    .partitionResponses()
                    .get(0)
                    .errorCode();
            assertThat(Errors.forCode(error).exception()).isInstanceOf(RetriableException.class);

            assertThat(next.append(topic, WireBatch.of("first").from(producerId, 0, 0)))
                    .isZero();
            assertThat(next.append(topic, second)).isEqualTo(1);
        }
    }

    @Test
    void nodeLeavesTheSignalOfFlightRecorderToTheJvm() {
        long pid = CLUSTER.leader().tarry().process().pid();
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        assumeTrue(Files.exists(Path.of("/proc")), "Only Linux reports its signal handlers.");

        List<String> info =
                ChildProcess.start(List.of(jcmd, "" + pid, "VM.info")).awaitSuccess();

        assertThat(info)
                .filteredOn(line -> line.contains("SIGUSR2:"))
                .singleElement()
                .asString()
                .contains("SR_handler");
    }
}
