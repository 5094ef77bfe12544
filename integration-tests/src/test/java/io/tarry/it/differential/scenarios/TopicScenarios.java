package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.NODE_ID;
import static io.tarry.it.differential.scenarios.ScenarioSetup.NO_SUCH_NODE;
import static io.tarry.it.differential.scenarios.ScenarioSetup.creatable;
import static io.tarry.it.differential.scenarios.ScenarioSetup.createTopics;
import static io.tarry.it.differential.scenarios.ScenarioSetup.filledTopic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.randomBatch;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.unknownTopic;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static io.tarry.it.harness.Requests.metadata;
import static io.tarry.it.harness.Requests.produce;
import static org.apache.kafka.common.protocol.ApiKeys.CREATE_PARTITIONS;
import static org.apache.kafka.common.protocol.ApiKeys.CREATE_TOPICS;
import static org.apache.kafka.common.protocol.ApiKeys.DELETE_TOPICS;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsAssignment;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignment;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;

/** A topic's life: created, widened, deleted. */
final class TopicScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("create", TopicScenarios::creation, CREATE_TOPICS),
            Scenario.of("widen", TopicScenarios::widening, CREATE_PARTITIONS),
            Scenario.of("delete", TopicScenarios::deletion, DELETE_TOPICS));

    private TopicScenarios() {}

    private static void creation(Script script) {
        String a = script.name("a");
        String b = script.name("b");
        String placed = script.name("placed");
        String never = script.name("never");
        script.ask(
                "two topics",
                createTopics(
                        creatable(a, "retention.ms=86400000"),
                        creatable(b).setNumPartitions(-1).setReplicationFactor((short) -1)));
        script.ask("one that exists", createTopics(creatable(a)));
        script.ask("a name that collides in metrics", createTopics(creatable(a.replace('.', '_'))));
        script.ask(
                "bad names",
                createTopics(creatable(""), creatable("."), creatable("bad name"), creatable("x".repeat(250))));
        script.ask("a name twice", createTopics(creatable(never), creatable(never)));
        script.ask("only a check", createTopics(creatable(never)).setValidateOnly(true));
        script.ask("no partitions", createTopics(creatable(never).setNumPartitions(0)));
        script.ask("no replicas", createTopics(creatable(never).setReplicationFactor((short) 0)));
        script.ask(
                "more replicas than nodes",
                createTopics(creatable(never).setReplicationFactor((short) 3)).setValidateOnly(true));
        for (String setting :
                List.of("no.such.setting=1", "retention.ms=soon", "cleanup.policy=shred", "retention.ms")) {
            script.ask("the setting " + setting, createTopics(creatable(never, setting)));
        }
        script.ask("placed by hand", createTopics(placedOn(placed, 0, NODE_ID)));
        script.ask("placed on an unknown node", createTopics(placedOn(never, 0, NO_SUCH_NODE)));
        script.ask("placed twice on one node", createTopics(placedOn(never, 0, NODE_ID, NODE_ID)));
        script.ask("placed from partition 1", createTopics(placedOn(never, 1, NODE_ID)));
        script.ask(
                "placed and counted", createTopics(placedOn(never, 0, NODE_ID).setNumPartitions(1)));
        script.ask("what exists", metadata(a, b, placed, never).setAllowAutoTopicCreation(false));
    }

    private static CreatableTopic placedOn(String name, int partition, Integer... nodes) {
        CreatableTopic topic = creatable(name).setNumPartitions(-1).setReplicationFactor((short) -1);
        topic.assignments()
                .add(new CreatableReplicaAssignment()
                        .setPartitionIndex(partition)
                        .setBrokerIds(List.of(nodes)));
        return topic;
    }

    private static void widening(Script script) {
        TestTopic topic = topic(script, "a");
        String a = topic.name();
        script.ask("to three", widen(to(a, 3), to(script.name("unknown"), 3)));
        script.ask("to as many", widen(to(a, 3)));
        script.ask("to fewer", widen(to(a, 1)));
        script.ask("a topic twice", widen(to(a, 4), to(a, 5)));
        script.ask("only a check", widen(to(a, 9)).setValidateOnly(true));
        script.ask("placed on an unknown node", widen(to(a, 4).setAssignments(oneOn(NO_SUCH_NODE))));
        script.ask("too few placed", widen(to(a, 5).setAssignments(oneOn(NODE_ID))));
        script.ask("placed by hand", widen(to(a, 4).setAssignments(oneOn(NODE_ID))));
        script.ask("what exists", metadata(a));
        script.ask("a new partition takes records", produce(topic, 3, randomBatch(script)));
    }

    private static CreatePartitionsRequestData widen(CreatePartitionsTopic... topics) {
        var request = new CreatePartitionsRequestData().setTimeoutMs(TestTimeout.LIMIT_MS);
        request.topics().addAll(List.of(topics));
        return request;
    }

    private static CreatePartitionsTopic to(String topic, int count) {
        return new CreatePartitionsTopic().setName(topic).setCount(count).setAssignments(null);
    }

    private static List<CreatePartitionsAssignment> oneOn(int node) {
        return List.of(new CreatePartitionsAssignment().setBrokerIds(List.of(node)));
    }

    private static void deletion(Script script) {
        TestTopic a = filledTopic(script, "a");
        TestTopic b = topic(script, "b");
        script.ask("a topic twice", deleteNamed(script, b.name(), b.name()));
        script.ask("known, unknown and bad names", deleteNamed(script, a.name(), script.name("unknown"), "bad name"));
        if (script.version(DELETE_TOPICS) >= 6) {
            script.ask("both name and id", delete(byId(b).setName(b.name())));
            script.ask("neither name nor id", delete(new DeleteTopicState()));
            script.ask("known and unknown ids", delete(byId(b), byId(unknownTopic(script))));
        }
        script.ask("what exists", metadata(a.name(), b.name()).setAllowAutoTopicCreation(false));
        TestTopic reborn = topic(script, "a");
        script.ask("by the old id", fetch(a, atOffset(0, 0)));
        script.ask("a new topic of the same name", fetch(reborn, atOffset(0, 0)));
    }

    private static DeleteTopicsRequestData deleteNamed(Script script, String... names) {
        return script.version(DELETE_TOPICS) < 6
                ? delete().setTopicNames(List.of(names))
                : delete(Stream.of(names)
                        .map(name -> new DeleteTopicState().setName(name))
                        .toArray(DeleteTopicState[]::new));
    }

    private static DeleteTopicsRequestData delete(DeleteTopicState... topics) {
        return new DeleteTopicsRequestData().setTopics(List.of(topics)).setTimeoutMs(TestTimeout.LIMIT_MS);
    }

    private static DeleteTopicState byId(TestTopic topic) {
        return new DeleteTopicState().setTopicId(topic.id());
    }
}
