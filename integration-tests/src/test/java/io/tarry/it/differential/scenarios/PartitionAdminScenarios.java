package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.NODE_ID;
import static io.tarry.it.differential.scenarios.ScenarioSetup.NO_SUCH_NODE;
import static io.tarry.it.differential.scenarios.ScenarioSetup.NO_SUCH_PARTITION;
import static io.tarry.it.differential.scenarios.ScenarioSetup.filledTopic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.randomBatch;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.unknownTopic;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.atTime;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.Requests.listOffsets;
import static io.tarry.it.harness.Requests.produce;
import static org.apache.kafka.common.protocol.ApiKeys.ALTER_PARTITION_REASSIGNMENTS;
import static org.apache.kafka.common.protocol.ApiKeys.ALTER_REPLICA_LOG_DIRS;
import static org.apache.kafka.common.protocol.ApiKeys.DELETE_RECORDS;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_LOG_DIRS;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_PRODUCERS;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_QUORUM;
import static org.apache.kafka.common.protocol.ApiKeys.ELECT_LEADERS;
import static org.apache.kafka.common.protocol.ApiKeys.LIST_PARTITION_REASSIGNMENTS;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignablePartition;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignableTopic;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData.AlterReplicaLogDir;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData.AlterReplicaLogDirTopic;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsPartition;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsTopic;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData.DescribableLogDirTopic;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersRequestData.TopicRequest;
import org.apache.kafka.common.message.DescribeQuorumRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData.TopicPartitions;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData.ListPartitionReassignmentsTopics;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/** What an operator asks of, and does to, single partitions. */
final class PartitionAdminScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("trim", PartitionAdminScenarios::trimming, DELETE_RECORDS),
            Scenario.of("disks", PartitionAdminScenarios::disks, DESCRIBE_LOG_DIRS),
            Scenario.of("folders", PartitionAdminScenarios::folders, ALTER_REPLICA_LOG_DIRS),
            Scenario.of("producers", PartitionAdminScenarios::producers, DESCRIBE_PRODUCERS),
            Scenario.of("quorum", PartitionAdminScenarios::quorum, DESCRIBE_QUORUM),
            Scenario.of("elections", PartitionAdminScenarios::elections, ELECT_LEADERS),
            Scenario.of("moves", PartitionAdminScenarios::moves, ALTER_PARTITION_REASSIGNMENTS),
            Scenario.of("moving", PartitionAdminScenarios::movesInProgress, LIST_PARTITION_REASSIGNMENTS));

    static final String METADATA_LOG = "__cluster_metadata";

    private static final List<Integer> SOME_UNKNOWN = List.of(0, 1, NO_SUCH_PARTITION);

    private PartitionAdminScenarios() {}

    private static void trimming(Script script) {
        TestTopic topic = filledTopic(script, "a");
        long start = script.random().nextInt(2, 8);
        script.ask("a part", trim(topic, 0, start));
        script.ask("less than before", trim(topic, 0, 1));
        script.ask("all", trim(topic, 1, -1));
        script.ask("past the end", trim(topic, 0, 1_000));
        script.ask("a negative offset", trim(topic, 0, -2));
        script.ask("an unknown partition", trim(topic, NO_SUCH_PARTITION, 0));
        script.ask("an unknown topic", trim(unknownTopic(script), 0, 0));
        script.ask("a compacted topic", trim(topic(script, "compacted", "cleanup.policy=compact"), 0, 0));
        long earliest = ListOffsetsRequest.EARLIEST_TIMESTAMP;
        script.ask("the new starts", listOffsets(topic, atTime(0, earliest), atTime(1, earliest)));
        script.ask("a time before the start", listOffsets(topic, atTime(0, 0), atTime(1, 0)));
        script.ask("below the start", fetch(topic, atOffset(0, start - 1)));
        script.ask("from the start", fetch(topic, atOffset(0, start)));
        script.ask("the next record", produce(topic, 1, randomBatch(script)));
    }

    private static DeleteRecordsRequestData trim(TestTopic topic, int partition, long offset) {
        return new DeleteRecordsRequestData()
                .setTimeoutMs(TestTimeout.LIMIT_MS)
                .setTopics(List.of(new DeleteRecordsTopic()
                        .setName(topic.name())
                        .setPartitions(List.of(new DeleteRecordsPartition()
                                .setPartitionIndex(partition)
                                .setOffset(offset)))));
    }

    private static void disks(Script script) {
        TestTopic topic = topic(script, "a");
        script.wire().append(topic, randomBatch(script));
        var request = new DescribeLogDirsRequestData();
        script.ask("no topics", request);
        for (String name : List.of(topic.name(), script.name("unknown"))) {
            request.topics().add(new DescribableLogDirTopic().setTopic(name).setPartitions(SOME_UNKNOWN));
        }
        script.ask("known and unknown places", request);
        script.ask("all topics", request.setTopics(null));
    }

    private static void folders(Script script) {
        String[] names = {topic(script, "a").name(), script.name("unknown"), "bad name"};
        String folder = script.call(new DescribeLogDirsRequestData(), DescribeLogDirsResponseData.class)
                .results()
                .get(0)
                .logDir();
        script.ask("nothing", new AlterReplicaLogDirsRequestData());
        script.ask("to where they are", moveTo(folder, names));
        script.ask("to an unknown folder", moveTo("/no/such/folder", names));
        script.ask("with a slash at the end", moveTo(folder + "/", names));
        script.ask("to a relative folder", moveTo("data", names));
    }

    static AlterReplicaLogDirsRequestData moveTo(String folder, String... topics) {
        var target = new AlterReplicaLogDir().setPath(folder);
        for (String name : topics) {
            target.topics().add(new AlterReplicaLogDirTopic().setName(name).setPartitions(SOME_UNKNOWN));
        }
        var request = new AlterReplicaLogDirsRequestData();
        request.dirs().add(target);
        return request;
    }

    private static void producers(Script script) {
        TestTopic topic = topic(script, "a");
        script.wire().append(topic, randomBatch(script).from(script.wire().newProducerId(), 3, 0));
        var request = new DescribeProducersRequestData();
        for (String name : List.of(topic.name(), script.name("unknown"), "bad name")) {
            request.topics().add(new TopicRequest().setName(name).setPartitionIndexes(SOME_UNKNOWN));
        }
        script.ask("known and unknown places", request);
    }

    private static void quorum(Script script) {
        TestTopic topic = topic(script, "a");
        script.ask("the metadata log", quorumOf(METADATA_LOG, 0));
        script.ask("another partition of it", quorumOf(METADATA_LOG, 1));
        script.ask("that partition twice", quorumOf(METADATA_LOG, 0, 0));
        script.ask("an ordinary topic", quorumOf(topic.name(), 0));
        script.ask("nothing", new DescribeQuorumRequestData());
    }

    static DescribeQuorumRequestData quorumOf(String topic, int... partitions) {
        return new DescribeQuorumRequestData()
                .setTopics(List.of(new DescribeQuorumRequestData.TopicData()
                        .setTopicName(topic)
                        .setPartitions(IntStream.of(partitions)
                                .mapToObj(
                                        index -> new DescribeQuorumRequestData.PartitionData().setPartitionIndex(index))
                                .toList())));
    }

    private static void elections(Script script) {
        var request = new ElectLeadersRequestData();
        for (String name : List.of(topic(script, "a").name(), script.name("unknown"))) {
            request.topicPartitions().add(new TopicPartitions().setTopic(name).setPartitions(SOME_UNKNOWN));
        }
        script.ask("preferred", request);
        if (script.version(ELECT_LEADERS) >= 1) {
            script.ask("unclean", request.setElectionType((byte) 1));
        }
        script.ask("all topics", request.setTopicPartitions(null));
    }

    private static void moves(Script script) {
        TestTopic topic = topic(script, "a");
        script.ask("to where it is", move(topic, 0, List.of(NODE_ID)));
        script.ask("to an unknown node", move(topic, 0, List.of(NO_SUCH_NODE)));
        script.ask("to nowhere", move(topic, 0, List.of()));
        script.ask("cancelling none", move(topic, 0, null));
        script.ask("an unknown partition", move(topic, NO_SUCH_PARTITION, List.of(NODE_ID)));
        script.ask("an unknown topic", move(unknownTopic(script), 0, List.of(NODE_ID)));
        if (script.version(ALTER_PARTITION_REASSIGNMENTS) >= 1) {
            script.ask(
                    "with a fixed replica count",
                    move(topic, 0, List.of(NODE_ID)).setAllowReplicationFactorChange(false));
        }
    }

    private static AlterPartitionReassignmentsRequestData move(TestTopic topic, int partition, List<Integer> nodes) {
        return new AlterPartitionReassignmentsRequestData()
                .setTopics(List.of(new ReassignableTopic()
                        .setName(topic.name())
                        .setPartitions(List.of(new ReassignablePartition()
                                .setPartitionIndex(partition)
                                .setReplicas(nodes)))));
    }

    private static void movesInProgress(Script script) {
        script.ask("all topics", new ListPartitionReassignmentsRequestData());
        script.ask(
                "known and unknown places",
                new ListPartitionReassignmentsRequestData()
                        .setTopics(Stream.of(topic(script, "a").name(), script.name("unknown"))
                                .map(name -> new ListPartitionReassignmentsTopics()
                                        .setName(name)
                                        .setPartitionIndexes(SOME_UNKNOWN))
                                .toList()));
    }
}
