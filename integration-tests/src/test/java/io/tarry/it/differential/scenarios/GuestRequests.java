package io.tarry.it.differential.scenarios;

import io.tarry.it.differential.Script;
import io.tarry.it.harness.Requests;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.WireBatch;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeRequestData;
import org.apache.kafka.common.message.StreamsGroupDescribeRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * A request of every API, about two topics where the API takes a list. None of them changes anything even if it is
 * allowed, so none can affect the next: members and producers are unknown, and changes are only validated.
 */
final class GuestRequests {
    /** The APIs whose refusals differ between versions. The others are only sent in their latest version. */
    static final Set<ApiKeys> APIS = EnumSet.of(
            ApiKeys.PRODUCE,
            ApiKeys.FETCH,
            ApiKeys.METADATA,
            ApiKeys.LIST_OFFSETS,
            ApiKeys.CREATE_TOPICS,
            ApiKeys.DELETE_TOPICS,
            ApiKeys.FIND_COORDINATOR,
            ApiKeys.JOIN_GROUP,
            ApiKeys.DESCRIBE_GROUPS,
            ApiKeys.OFFSET_COMMIT,
            ApiKeys.OFFSET_FETCH,
            ApiKeys.TXN_OFFSET_COMMIT,
            ApiKeys.DESCRIBE_CONFIGS,
            ApiKeys.DESCRIBE_LOG_DIRS,
            ApiKeys.ELECT_LEADERS);

    private static final String NOBODY = "nobody";

    private final Script script;
    private final TestTopic a;
    private final TestTopic b;
    private final String group;
    private final String transaction;
    private final List<ApiMessage> requests = new ArrayList<>();

    GuestRequests(Script script) {
        this.script = script;
        a = ScenarioSetup.topic(script, "a");
        b = ScenarioSetup.topic(script, "b");
        group = ScenarioSetup.group(script, "g");
        transaction = script.name("t");
        script.wire().call(commit(), OffsetCommitResponseData.class);
        TestTimeout.await("a transaction coordinator")
                .until(() -> script.wire()
                                .call(
                                        new FindCoordinatorRequestData()
                                                .setKeyType((byte) 1)
                                                .setKey(transaction),
                                        3,
                                        FindCoordinatorResponseData.class)
                                .errorCode()
                        == 0);
        script.callUntil(
                new InitProducerIdRequestData().setTransactionalId(transaction).setTransactionTimeoutMs(60_000),
                InitProducerIdResponseData.class,
                answer -> answer.errorCode() == 0);
        records();
        topics();
        groups();
        shareGroups();
        transactions();
        administration();
    }

    TestTopic first() {
        return a;
    }

    List<ApiMessage> all() {
        return requests;
    }

    private void add(ApiMessage... more) {
        requests.addAll(List.of(more));
    }

    private <T> List<T> both(Function<TestTopic, T> item) {
        return List.of(item.apply(a), item.apply(b));
    }

    private void records() {
        WireBatch batch = WireBatch.of(WireBatch.recordAt(script.nowMs(), "v"));
        var producers = new DescribeProducersRequestData();
        producers
                .topics()
                .addAll(both(topic -> new DescribeProducersRequestData.TopicRequest()
                        .setName(topic.name())
                        .setPartitionIndexes(List.of(0))));
        if (script.version(ApiKeys.PRODUCE) >= 3) {
            add(Requests.produce(
                    Requests.batches(a, Requests.batch(1, batch)), Requests.batches(b, Requests.batch(1, batch))));
        }
        add(
                new FetchRequestData().setTopics(both(topic -> Requests.partitions(topic, Requests.atOffset(0, 0)))),
                Requests.fetch(ScenarioSetup.unknownTopic(script), Requests.atOffset(0, 0)),
                Requests.listOffsets(a)
                        .setTopics(both(topic -> Requests.listOffsets(topic, Requests.atTime(0, -1))
                                .topics()
                                .get(0))),
                Requests.epochEnds(a, Requests.epoch(0, 0)),
                producers,
                new DeleteRecordsRequestData()
                        .setTimeoutMs(TestTimeout.LIMIT_MS)
                        .setTopics(both(topic -> new DeleteRecordsRequestData.DeleteRecordsTopic()
                                .setName(topic.name())
                                .setPartitions(List.of(new DeleteRecordsRequestData.DeleteRecordsPartition())))));
    }

    private void topics() {
        int version = script.version(ApiKeys.METADATA);
        add(
                Requests.metadata(a.name(), b.name())
                        .setIncludeTopicAuthorizedOperations(version >= 8)
                        .setIncludeClusterAuthorizedOperations(version >= 8 && version <= 10),
                Requests.metadata().setTopics(version == 0 ? List.of() : null),
                Requests.metadata("foreign").setAllowAutoTopicCreation(true));
        if (version >= 12) {
            add(Requests.metadata()
                    .setTopics(both(topic -> new MetadataRequestData.MetadataRequestTopic()
                            .setName(null)
                            .setTopicId(topic.id()))));
        }
        var grow = new CreatePartitionsRequestData().setValidateOnly(true).setTimeoutMs(TestTimeout.LIMIT_MS);
        grow.topics()
                .addAll(both(topic -> new CreatePartitionsRequestData.CreatePartitionsTopic()
                        .setName(topic.name())
                        .setCount(3)
                        .setAssignments(null)));
        var delete = new DeleteTopicsRequestData().setTimeoutMs(TestTimeout.LIMIT_MS);
        add(
                grow,
                new DescribeTopicPartitionsRequestData()
                        .setTopics(both(
                                topic -> new DescribeTopicPartitionsRequestData.TopicRequest().setName(topic.name()))),
                ScenarioSetup.createTopics(
                                ScenarioSetup.creatable(script.name("new")), ScenarioSetup.creatable("foreign"))
                        .setValidateOnly(true),
                script.version(ApiKeys.DELETE_TOPICS) < 6
                        ? delete.setTopicNames(List.of("foreign"))
                        : delete.setTopics(List.of(new DeleteTopicsRequestData.DeleteTopicState().setName("foreign"))));
    }

    private OffsetCommitRequestData commit() {
        return new OffsetCommitRequestData()
                .setGroupId(group)
                .setTopics(both(topic -> new OffsetCommitRequestData.OffsetCommitRequestTopic()
                        .setName(topic.name())
                        .setTopicId(topic.id())
                        .setPartitions(List.of(
                                new OffsetCommitRequestData.OffsetCommitRequestPartition().setCommittedOffset(7)))));
    }

    private void groups() {
        for (byte type = 0; type <= Math.min(script.version(ApiKeys.FIND_COORDINATOR), 1); type++) {
            var find = new FindCoordinatorRequestData().setKeyType(type);
            add(
                    script.version(ApiKeys.FIND_COORDINATOR) < 4
                            ? find.setKey(group)
                            : find.setCoordinatorKeys(List.of(group, "foreign")));
        }
        var member = new ClassicMember(script, group);
        member.accept(new JoinGroupResponseData().setMemberId(NOBODY));
        var deleteOffsets = new OffsetDeleteRequestData().setGroupId(group);
        deleteOffsets
                .topics()
                .addAll(both(topic -> new OffsetDeleteRequestData.OffsetDeleteRequestTopic()
                        .setName(topic.name())
                        .setPartitions(List.of(
                                new OffsetDeleteRequestData.OffsetDeleteRequestPartition().setPartitionIndex(1)))));
        add(
                member.join(),
                member.sync(),
                member.heartbeat(),
                member.leave(),
                commit(),
                fetchOffsets(false),
                deleteOffsets,
                new ConsumerGroupHeartbeatRequestData()
                        .setGroupId(script.name("unknown"))
                        .setMemberId(NOBODY)
                        .setMemberEpoch(1)
                        .setSubscribedTopicNames(List.of(b.name())),
                new StreamsGroupHeartbeatRequestData()
                        .setGroupId(script.name("unknown"))
                        .setMemberId(NOBODY)
                        .setMemberEpoch(1),
                new ListGroupsRequestData(),
                new DescribeGroupsRequestData()
                        .setGroups(List.of(group, "foreign"))
                        .setIncludeAuthorizedOperations(script.version(ApiKeys.DESCRIBE_GROUPS) >= 3),
                new ConsumerGroupDescribeRequestData().setGroupIds(List.of(group, "foreign")),
                new StreamsGroupDescribeRequestData().setGroupIds(List.of(group, "foreign")),
                new DeleteGroupsRequestData().setGroupsNames(List.of(script.name("unknown"), "foreign")));
        if (script.version(ApiKeys.OFFSET_FETCH) >= 2) {
            add(fetchOffsets(true));
        }
    }

    private OffsetFetchRequestData fetchOffsets(boolean all) {
        if (script.version(ApiKeys.OFFSET_FETCH) < 8) {
            return new OffsetFetchRequestData()
                    .setGroupId(group)
                    .setTopics(
                            all
                                    ? null
                                    : both(topic -> new OffsetFetchRequestData.OffsetFetchRequestTopic()
                                            .setName(topic.name())
                                            .setPartitionIndexes(List.of(0))));
        }
        return new OffsetFetchRequestData()
                .setGroups(Stream.of(group, "foreign")
                        .map(id -> new OffsetFetchRequestData.OffsetFetchRequestGroup()
                                .setGroupId(id)
                                .setTopics(
                                        all
                                                ? null
                                                : both(topic -> new OffsetFetchRequestData.OffsetFetchRequestTopics()
                                                        .setName(topic.name())
                                                        .setTopicId(topic.id())
                                                        .setPartitionIndexes(List.of(0)))))
                        .toList());
    }

    private void shareGroups() {
        add(
                ShareGroupScenarios.heartbeat(group, NOBODY, 1).setSubscribedTopicNames(both(TestTopic::name)),
                new ShareGroupDescribeRequestData().setGroupIds(List.of(group)),
                ShareGroupScenarios.fetch(group, NOBODY, 1, a),
                ShareGroupScenarios.acknowledge(group, NOBODY, 1, a, 0, 0, 1),
                ShareGroupScenarios.describe(group, a, b),
                ShareGroupScenarios.alter(group, a, 0, 0),
                ShareGroupScenarios.delete(group, a));
    }

    private void transactions() {
        String unknown = script.name("unknown");
        var addPartitions = new AddPartitionsToTxnRequestData().setV3AndBelowTransactionalId(unknown);
        addPartitions
                .v3AndBelowTopics()
                .addAll(both(topic -> new AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic()
                        .setName(topic.name())
                        .setPartitions(List.of(0))));
        add(
                addPartitions,
                new InitProducerIdRequestData().setTransactionalId(null),
                new InitProducerIdRequestData().setTransactionalId(unknown).setTransactionTimeoutMs(Integer.MAX_VALUE),
                new AddOffsetsToTxnRequestData().setTransactionalId(unknown).setGroupId("foreign"),
                new EndTxnRequestData().setTransactionalId(unknown),
                new TxnOffsetCommitRequestData()
                        .setTransactionalId(unknown)
                        .setGroupId(group)
                        .setTopics(both(topic -> new TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic()
                                .setName(topic.name())
                                .setTopicId(topic.id())
                                .setPartitions(List.of(new TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition()
                                        .setPartitionIndex(ScenarioSetup.NO_SUCH_PARTITION))))),
                new ListTransactionsRequestData(),
                new DescribeTransactionsRequestData().setTransactionalIds(List.of(transaction, "foreign")));
    }

    private void administration() {
        var describe = new DescribeConfigsRequestData();
        var alter = new AlterConfigsRequestData().setValidateOnly(true);
        var increment = new IncrementalAlterConfigsRequestData().setValidateOnly(true);
        for (var resource : List.of(
                new ConfigResource(ConfigResource.Type.TOPIC, a.name()),
                new ConfigResource(ConfigResource.Type.GROUP, group),
                new ConfigResource(ConfigResource.Type.BROKER, ""))) {
            byte type = resource.type().id();
            describe.resources()
                    .add(new DescribeConfigsRequestData.DescribeConfigsResource()
                            .setResourceType(type)
                            .setResourceName(resource.name())
                            .setConfigurationKeys(List.of("cleanup.policy")));
            alter.resources()
                    .add(new AlterConfigsRequestData.AlterConfigsResource()
                            .setResourceType(type)
                            .setResourceName(resource.name()));
            increment
                    .resources()
                    .add(new IncrementalAlterConfigsRequestData.AlterConfigsResource()
                            .setResourceType(type)
                            .setResourceName(resource.name()));
        }
        var elect = new ElectLeadersRequestData();
        elect.topicPartitions()
                .add(new ElectLeadersRequestData.TopicPartitions()
                        .setTopic(a.name())
                        .setPartitions(List.of(0)));
        add(
                describe,
                alter,
                increment,
                elect,
                new ListConfigResourcesRequestData().setResourceTypes(List.of(ConfigResource.Type.BROKER.id())),
                new DescribeClusterRequestData().setIncludeClusterAuthorizedOperations(true),
                new DescribeLogDirsRequestData(),
                PartitionAdminScenarios.moveTo("/no/such/folder", a.name()),
                PartitionAdminScenarios.quorumOf(PartitionAdminScenarios.METADATA_LOG, 0),
                new ListPartitionReassignmentsRequestData(),
                new AlterPartitionReassignmentsRequestData(),
                GuardedScenarios.describe("ANY guest ANY CLUSTER ANY -"),
                GuardedScenarios.create("ALLOW nobody READ CLUSTER LITERAL other"),
                GuardedScenarios.delete("ANY nobody ANY ANY ANY -"),
                AccessScenarios.describeUsers(NOBODY),
                AccessScenarios.upsert(AccessScenarios.credential(NOBODY, 1, 1)),
                AccessScenarios.quotasOf(NOBODY),
                AccessScenarios.quota("producer_byte_rate", 1, "user", NOBODY).setValidateOnly(true));
    }
}
