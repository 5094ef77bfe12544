package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.group;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static io.tarry.it.harness.TestTimeout.await;
import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_DESCRIBE;
import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_HEARTBEAT;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData.TopicPartitions;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;

/**
 * The consumer protocol of KIP-848. A broker may compute an assignment in its own time, so the heartbeats that wait for
 * one are not compared, and the state they lead to is.
 */
final class ConsumerGroupScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of(
                    "consumers", ConsumerGroupScenarios::membership, CONSUMER_GROUP_HEARTBEAT, CONSUMER_GROUP_DESCRIBE),
            Scenario.of("patterns", ConsumerGroupScenarios::patterns, CONSUMER_GROUP_HEARTBEAT)
                    .needing(CONSUMER_GROUP_DESCRIBE));

    private static final int JOIN_EPOCH = 0;
    private static final int LEAVE_EPOCH = -1;

    private ConsumerGroupScenarios() {}

    private static void membership(Script script) {
        TestTopic topic = topic(script, "a");
        String group = group(script, "g");
        script.ask("no subscription", join(group, "a", topic).setSubscribedTopicNames(null));
        script.ask("no group name", join("", "a", topic));
        script.ask("no rebalance time-out", join(group, "a", topic).setRebalanceTimeoutMs(-1));
        script.ask("an unknown assignor", join(group, "a", topic).setServerAssignor("no such assignor"));
        script.ask("an unknown group", heartbeat(group, "a", 1));

        int epochOfA = awaitPartitions(script, join(group, "a", topic), 2);
        script.ask(
                "the first takes both partitions",
                heartbeat(group, "a", epochOfA).setTopicPartitions(owning(topic, 0, 1)));
        script.ask("one member, an unknown group and no name", describe(group, script.name("unknown"), ""));
        script.ask("an unknown member", heartbeat(group, "nobody", epochOfA));
        script.ask("a future epoch", heartbeat(group, "a", epochOfA + 5));

        int epochOfB = script.call(join(group, "b", topic), ConsumerGroupHeartbeatResponseData.class)
                .memberEpoch();
        awaitPartitions(script, heartbeat(group, "a", epochOfA), 1);
        script.ask("the first gives one up", heartbeat(group, "a", epochOfA).setTopicPartitions(owning(topic, 0)));
        awaitPartitions(script, heartbeat(group, "b", epochOfB), 1);
        script.ask("two members", describe(group).setIncludeAuthorizedOperations(true));

        script.ask("the first leaves", heartbeat(group, "a", LEAVE_EPOCH));
        script.ask("the second leaves", heartbeat(group, "b", LEAVE_EPOCH));
    }

    private static void patterns(Script script) {
        if (script.version(CONSUMER_GROUP_HEARTBEAT) < 1) {
            return;
        }
        TestTopic topic = topic(script, "a");
        String group = group(script, "g");
        var join = join(group, "a", topic).setSubscribedTopicNames(null);
        script.ask("no member id", join(group, "", topic));
        script.ask("a bad pattern", join.setSubscribedTopicRegex("("));
        awaitPartitions(script, join.setSubscribedTopicRegex("patterns\\..*"), 2);
        script.ask("a member with a pattern", describe(group));
        script.ask("the member leaves", heartbeat(group, "a", LEAVE_EPOCH));
    }

    /**
     * Sends this heartbeat, and plain ones after it, until the member is given so many partitions. Returns its epoch.
     */
    private static int awaitPartitions(Script script, ConsumerGroupHeartbeatRequestData first, int count) {
        var next = new AtomicReference<>(first);
        await(count + " partitions for " + first.memberId()).until(() -> {
            var answer = script.call(next.get(), ConsumerGroupHeartbeatResponseData.class);
            assertThat(answer.errorCode()).as("%s", answer).isZero();
            next.set(heartbeat(first.groupId(), first.memberId(), answer.memberEpoch()));
            return answer.assignment() != null
                    && answer.assignment().topicPartitions().stream()
                            .anyMatch(topic -> topic.partitions().size() == count);
        });
        return next.get().memberEpoch();
    }

    /** The range assignor is named because it gives the same partitions to the same members every time. */
    private static ConsumerGroupHeartbeatRequestData join(String group, String member, TestTopic topic) {
        return heartbeat(group, member, JOIN_EPOCH)
                .setRebalanceTimeoutMs(TestTimeout.LIMIT_MS)
                .setSubscribedTopicNames(List.of(topic.name()))
                .setServerAssignor("range")
                .setTopicPartitions(List.of());
    }

    private static ConsumerGroupHeartbeatRequestData heartbeat(String group, String member, int epoch) {
        return new ConsumerGroupHeartbeatRequestData()
                .setGroupId(group)
                .setMemberId(member)
                .setMemberEpoch(epoch);
    }

    private static List<TopicPartitions> owning(TestTopic topic, Integer... partitions) {
        return List.of(new TopicPartitions().setTopicId(topic.id()).setPartitions(List.of(partitions)));
    }

    private static ConsumerGroupDescribeRequestData describe(String... groups) {
        return new ConsumerGroupDescribeRequestData().setGroupIds(List.of(groups));
    }
}
