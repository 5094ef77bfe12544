package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.group;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static org.apache.kafka.common.protocol.ApiKeys.STREAMS_GROUP_DESCRIBE;
import static org.apache.kafka.common.protocol.ApiKeys.STREAMS_GROUP_HEARTBEAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import io.tarry.it.harness.Requests;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.message.StreamsGroupDescribeRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;

/**
 * The streams protocol of KIP-1071. The heartbeats that wait for tasks are not compared, and the state they lead to is.
 */
final class StreamsGroupScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("streams", StreamsGroupScenarios::membership, STREAMS_GROUP_HEARTBEAT, STREAMS_GROUP_DESCRIBE));

    private static final int JOIN_EPOCH = 0;
    private static final int LEAVE_EPOCH = -1;

    private StreamsGroupScenarios() {}

    private static void membership(Script script) {
        TestTopic source = topic(script, "a");
        String changelog = script.name("changelog");
        String group = group(script, "g");
        script.ask("no topology", join(group, source.name(), changelog).setTopology(null));
        script.ask("no group name", join("", source.name(), changelog));
        script.ask("an illegal topic name", join(group, source.name(), "not legal"));
        script.ask("an internal topic", join(group, "__consumer_offsets", changelog));
        script.ask("an unknown group", heartbeat(group, 1));
        script.ask("a missing source topic", join(script.name("waiting"), script.name("unknown"), changelog));

        var next = new AtomicReference<>(join(group, source.name(), changelog));
        await("tasks").until(() -> {
            var answer = script.call(next.get(), StreamsGroupHeartbeatResponseData.class);
            assertThat(answer.errorCode()).as("%s", answer).isZero();
            next.set(heartbeat(group, answer.memberEpoch()));
            return answer.activeTasks() != null && !answer.activeTasks().isEmpty();
        });
        script.ask("the changelog", Requests.metadata(changelog).setAllowAutoTopicCreation(false));
        script.ask("a future epoch", heartbeat(group, next.get().memberEpoch() + 5));
        script.ask(
                "one member, an unknown group and no name",
                new StreamsGroupDescribeRequestData()
                        .setGroupIds(List.of(group, script.name("unknown"), ""))
                        .setIncludeAuthorizedOperations(true));
        script.ask("the member leaves", heartbeat(group, LEAVE_EPOCH));
    }

    private static StreamsGroupHeartbeatRequestData join(String group, String source, String changelog) {
        var counting = new StreamsGroupHeartbeatRequestData.Subtopology()
                .setSubtopologyId("0")
                .setSourceTopics(List.of(source))
                .setStateChangelogTopics(List.of(new StreamsGroupHeartbeatRequestData.TopicInfo()
                        .setName(changelog)
                        .setTopicConfigs(List.of(new StreamsGroupHeartbeatRequestData.KeyValue()
                                .setKey("cleanup.policy")
                                .setValue("compact")))));
        return heartbeat(group, JOIN_EPOCH)
                .setProcessId("process")
                .setRebalanceTimeoutMs(TestTimeout.LIMIT_MS)
                .setTopology(new StreamsGroupHeartbeatRequestData.Topology().setSubtopologies(List.of(counting)))
                .setActiveTasks(List.of())
                .setStandbyTasks(List.of())
                .setWarmupTasks(List.of());
    }

    private static StreamsGroupHeartbeatRequestData heartbeat(String group, int epoch) {
        return new StreamsGroupHeartbeatRequestData()
                .setGroupId(group)
                .setMemberId("a")
                .setMemberEpoch(epoch);
    }
}
