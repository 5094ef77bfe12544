package io.tarry.it.badinput;

import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.batch;
import static io.tarry.it.harness.Requests.batches;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.Requests.produce;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData.AlterShareGroupOffsetsRequestPartition;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData.AlterShareGroupOffsetsRequestTopic;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsRequestData.AclCreation;
import org.apache.kafka.common.message.CreateAclsResponseData;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Takes a broker with a heap of 256 MB to each limit that follows from the heap. It must go on serving, and start
 * again.
 */
class HeapLimitsIT {
    private static final int PARTITIONS = 1000;

    private final Http http = new Http(Ports.reserve());

    @AutoClose
    private final Tarry tarry = new Tarry()
            .withJvmOptions("-Xmx256m -XX:+ExitOnOutOfMemoryError")
            .withVariable("TARRY_HTTP_PORT", "" + http.port())
            .withSetting("group.initial.rebalance.delay.ms=0")
            .withSetting("authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer")
            .withSetting("super.users=User:ANONYMOUS")
            .start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @AutoClose
    private final Wire wire = new Wire(tarry);

    private final TestTopic wide = clients.newTopic(PARTITIONS);
    private final List<Wire> others = new ArrayList<>();

    /** Something that clients create and the broker keeps. */
    enum State {
        TOPICS(HeapLimitsIT::addTopic),
        PRODUCERS(HeapLimitsIT::addProducer),
        TRANSACTIONAL_IDS(HeapLimitsIT::addTransactionalId),
        OFFSETS(HeapLimitsIT::addOffsets),
        MEMBERS(HeapLimitsIT::addMember),
        SHARE_PARTITIONS(HeapLimitsIT::addSharePartitions),
        ACLS(HeapLimitsIT::addAcls);

        @SuppressWarnings("ImmutableEnumChecker") // A method reference has no state.
        private final BiFunction<HeapLimitsIT, Integer, Short> addOne;

        State(BiFunction<HeapLimitsIT, Integer, Short> addOne) {
            this.addOne = addOne;
        }
    }

    @AfterEach
    void brokerStillServesAndStartsAgain() {
        assertThat(tarry.process().isAlive()).isTrue();

        long offset = wire.append(wide, WireBatch.of("after"));
        others.forEach(Wire::close);
        assertThat(tarry.process().terminate())
                .as("exit status, after a checkpoint")
                .isZero();
        assertThat(tarry.process().stderr()).noneMatch(line -> line.contains("MemoryError"));
        try (var newcomer = new Wire(tarry.start())) {
            assertThat(FetchResponses.values(newcomer.fetch(fetch(wide, atOffset(0, offset)))))
                    .containsExactly("after");
        }
    }

    @ParameterizedTest
    @EnumSource
    void stateIsRefusedOnceItFillsItsShare(State state) {
        assertThat(fill(state)).isGreaterThan(10);
    }

    @Test
    void allLimitsHoldAtOnce() {
        TestTopic large = clients.newTopic(1, "max.message.bytes=" + (16 << 20));
        String value = "x".repeat(10 << 20);
        Stream.of(State.OFFSETS, State.TOPICS, State.PRODUCERS).forEach(this::fill);
        openFetchSessionsForUnknownTopics();
        stallReaders();

        String sameTime = "x-deliver-at=" + (System.currentTimeMillis() + 2000);
        for (int i = 0; i < 30; i++) {
            wire.append(large, WireBatch.of(CompressionType.ZSTD, WireBatch.record(value, sameTime)));
        }

        await("the releases").until(() -> clients.recordCount(large) == 30);
    }

    @Test
    void largeRecordsAreListedWithoutFittingTheHeapTogether() {
        TestTopic large = clients.newTopic(1, "max.message.bytes=" + (16 << 20));
        for (int size : List.of(15 << 20, 1 << 20)) {
            for (int sent = 0; sent < 200 << 20; sent += size) {
                wire.append(large, WireBatch.of(WireBatch.record("\u0001".repeat(size), "x-delay=1h")));
            }
        }

        List<HttpResponse<String>> pages = IntStream.range(0, 8)
                .parallel()
                .mapToObj(i -> http.call("GET", "/api/delayed?limit=1000&topic=" + large.name(), ""))
                .toList();

        assertThat(pages).allSatisfy(page -> assertThat(page.body()).contains("omittedBytes"));
    }

    /** Creates this kind of state until the broker refuses, and returns how many items it accepted. */
    private int fill(State state) {
        int added = 0;
        short error;
        while ((error = state.addOne.apply(this, added)) == Errors.NONE.code()) {
            added++;
        }
        assertThat(Errors.forCode(error))
                .isIn(Errors.POLICY_VIOLATION, Errors.GROUP_MAX_SIZE_REACHED, Errors.INVALID_COMMIT_OFFSET_SIZE);
        return added;
    }

    private short addTopic(int number) {
        var request = new CreateTopicsRequestData().setTimeoutMs(TestTimeout.LIMIT_MS);
        request.topics()
                .add(new CreatableTopic()
                        .setName("topic-" + number)
                        .setNumPartitions(PARTITIONS)
                        .setReplicationFactor((short) 1));
        return wire.call(request, CreateTopicsResponseData.class)
                .topics()
                .iterator()
                .next()
                .errorCode();
    }

    private short addProducer(int number) {
        WireBatch first = WireBatch.of("v").from(wire.newProducerId(), 0, 0);
        var request = produce(batches(
                wide,
                IntStream.range(0, PARTITIONS)
                        .mapToObj(partition -> batch(partition, first))
                        .toArray(PartitionProduceData[]::new)));
        return wire.call(request, ProduceResponseData.class)
                .responses()
                .iterator()
                .next()
                .partitionResponses()
                .get(PARTITIONS - 1)
                .errorCode();
    }

    private short addTransactionalId(int number) {
        var request = new InitProducerIdRequestData()
                .setTransactionalId(number + "x".repeat(1000))
                .setTransactionTimeoutMs(60_000);
        return wire.call(request, InitProducerIdResponseData.class).errorCode();
    }

    private short addOffsets(int number) {
        var topic = new OffsetCommitRequestTopic()
                .setTopicId(wide.id())
                .setPartitions(IntStream.range(0, PARTITIONS)
                        .mapToObj(partition -> new OffsetCommitRequestPartition()
                                .setPartitionIndex(partition)
                                .setCommittedMetadata("m".repeat(100)))
                        .toList());
        var request =
                new OffsetCommitRequestData().setGroupId("offsets-" + number).setTopics(List.of(topic));
        return wire.call(request, OffsetCommitResponseData.class)
                .topics()
                .get(0)
                .partitions()
                .get(PARTITIONS - 1)
                .errorCode();
    }

    private short addMember(int number) {
        var request = new JoinGroupRequestData()
                .setGroupId("members-" + number)
                .setGroupInstanceId("only")
                .setSessionTimeoutMs(300_000)
                .setRebalanceTimeoutMs(300_000)
                .setProtocolType("workers");
        request.protocols().add(new JoinGroupRequestProtocol().setName("range").setMetadata(new byte[200_000]));
        return wire.call(request, JoinGroupResponseData.class).errorCode();
    }

    private short addSharePartitions(int number) {
        var request = new AlterShareGroupOffsetsRequestData().setGroupId("share-" + number);
        request.topics()
                .add(new AlterShareGroupOffsetsRequestTopic()
                        .setTopicName(wide.name())
                        .setPartitions(IntStream.range(0, PARTITIONS)
                                .mapToObj(partition ->
                                        new AlterShareGroupOffsetsRequestPartition().setPartitionIndex(partition))
                                .toList()));
        AlterShareGroupOffsetsResponseData answer = wire.call(request, AlterShareGroupOffsetsResponseData.class);
        return answer.errorCode() != 0
                ? answer.errorCode()
                : answer.responses()
                        .iterator()
                        .next()
                        .partitions()
                        .get(PARTITIONS - 1)
                        .errorCode();
    }

    private short addAcls(int number) {
        List<AclCreation> acls = IntStream.range(0, 500)
                .mapToObj(i -> new AclCreation()
                        .setResourceType(ResourceType.TOPIC.code())
                        .setResourceName(number + "-" + i + "t".repeat(500))
                        .setResourcePatternType(PatternType.LITERAL.code())
                        .setPrincipal("User:" + "u".repeat(500))
                        .setHost("*")
                        .setOperation(AclOperation.READ.code())
                        .setPermissionType(AclPermissionType.ALLOW.code()))
                .toList();
        return wire.call(new CreateAclsRequestData().setCreations(acls), CreateAclsResponseData.class)
                .results()
                .get(499)
                .errorCode();
    }

    /** Sends 300 MB of names. */
    private void openFetchSessionsForUnknownTopics() {
        for (int session = 0; session < 100; session++) {
            FetchTopic[] unknown = IntStream.range(0, 100)
                    .mapToObj(i ->
                            new FetchTopic().setTopic(i + "n".repeat(30_000)).setPartitions(List.of(atOffset(0, 0))))
                    .toArray(FetchTopic[]::new);
            assertThat(wire.call(fetch(unknown).setSessionEpoch(0), 12, FetchResponseData.class)
                            .responses())
                    .hasSize(100);
        }
    }

    /** Opens connections that each fetch much and then read nothing. */
    private void stallReaders() {
        FetchPartition[] all = IntStream.range(0, PARTITIONS)
                .mapToObj(partition -> atOffset(partition, 0))
                .toArray(FetchPartition[]::new);
        for (int i = 0; i < 100; i++) {
            var reader = new Wire(tarry);
            others.add(reader);
            reader.send(new MetadataRequestData().setTopics(null));
            reader.send(fetch(wide, all));
        }
    }
}
