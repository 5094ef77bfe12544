package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.filledTopic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.group;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.unknownTopic;
import static io.tarry.it.harness.TestTimeout.await;
import static org.apache.kafka.common.protocol.ApiKeys.ALTER_SHARE_GROUP_OFFSETS;
import static org.apache.kafka.common.protocol.ApiKeys.DELETE_SHARE_GROUP_OFFSETS;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_SHARE_GROUP_OFFSETS;
import static org.apache.kafka.common.protocol.ApiKeys.SHARE_ACKNOWLEDGE;
import static org.apache.kafka.common.protocol.ApiKeys.SHARE_FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.SHARE_GROUP_DESCRIBE;
import static org.apache.kafka.common.protocol.ApiKeys.SHARE_GROUP_HEARTBEAT;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.WireBatch;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData.AlterShareGroupOffsetsRequestPartition;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData.AlterShareGroupOffsetsRequestTopic;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData.DeleteShareGroupOffsetsRequestTopic;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData.DescribeShareGroupOffsetsRequestGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData.DescribeShareGroupOffsetsRequestTopic;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** The share groups of KIP-932. */
final class ShareGroupScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("sharers", ShareGroupScenarios::membership, SHARE_GROUP_HEARTBEAT, SHARE_GROUP_DESCRIBE),
            Scenario.of(
                    "shared-offsets",
                    ShareGroupScenarios::offsets,
                    ALTER_SHARE_GROUP_OFFSETS,
                    DESCRIBE_SHARE_GROUP_OFFSETS,
                    DELETE_SHARE_GROUP_OFFSETS),
            Scenario.of("jobs", ShareGroupScenarios::jobs, SHARE_FETCH, SHARE_ACKNOWLEDGE));

    private static final int OPEN = 0;
    private static final int CLOSE = -1;
    private static final int ACCEPT = 1;
    private static final int RELEASE = 2;
    private static final int REJECT = 3;
    private static final int RENEW = 4;

    private ShareGroupScenarios() {}

    private static void membership(Script script) {
        TestTopic topic = topic(script, "a");
        String group = group(script, "g");
        script.ask("no subscription", heartbeat(group, "a", OPEN));
        script.ask("no group name", join("", "a", topic));
        script.ask("no member id", join(group, "", topic));
        script.ask("a long member id", join(group, "m".repeat(37), topic));
        script.ask("an unknown group", heartbeat(group, "a", 1));

        var next = new AtomicReference<>(join(group, "a", topic));
        await("an assignment").until(() -> {
            var answer = script.call(next.get(), ShareGroupHeartbeatResponseData.class);
            next.set(heartbeat(group, "a", answer.memberEpoch()));
            return answer.assignment() != null
                    && !answer.assignment().topicPartitions().isEmpty();
        });
        script.ask("nothing new", next.get());
        script.ask("an unknown member", heartbeat(group, "nobody", 1));
        script.ask("a future epoch", heartbeat(group, "a", next.get().memberEpoch() + 5));
        script.ask(
                "one member, an unknown group and no name",
                new ShareGroupDescribeRequestData()
                        .setGroupIds(List.of(group, script.name("unknown"), ""))
                        .setIncludeAuthorizedOperations(true));
        script.ask("moving a group with a member", alter(group, topic, 0, 0));
        script.ask("forgetting a topic with a member", delete(group, topic));
        script.ask("the member leaves", heartbeat(group, "a", CLOSE));
    }

    private static void offsets(Script script) {
        TestTopic topic = filledTopic(script, "a");
        TestTopic unknown = unknownTopic(script);
        String group = group(script, "g");
        script.ask("an unknown group", describe(group));
        script.ask("an unknown group", delete(group, topic));
        script.ask("a new group", alter(group, topic, 0, 3));
        script.ask("an unknown topic", alter(group, unknown, 0, 3));
        script.ask("an unknown partition", alter(group, topic, ScenarioSetup.NO_SUCH_PARTITION, 3));
        script.ask("by name", describe(group, topic, unknown));
        script.askUntil(
                "all",
                describe(group),
                DescribeShareGroupOffsetsResponseData.class,
                answer -> !answer.groups().get(0).topics().isEmpty());
        script.ask("an unknown topic", delete(group, unknown));
        script.ask("a topic", delete(group, topic));
        script.ask("none left", describe(group));
    }

    private static void jobs(Script script) {
        TestTopic topic = topic(script, "a");
        String group = group(script, "g");
        script.wire()
                .produce(
                        topic,
                        0,
                        WireBatch.of(
                                CompressionType.NONE,
                                IntStream.range(0, 6)
                                        .mapToObj(i -> WireBatch.recordAt(script.nowMs(), "v" + i))
                                        .toArray(SimpleRecord[]::new)));
        script.call(alter(group, topic, 0, 0), AlterShareGroupOffsetsResponseData.class);

        script.ask("no session", fetch(group, "a", 1, topic));
        script.ask("no member id", fetch(group, "", OPEN, topic));
        script.ask("an unknown topic", fetch(group, "c", OPEN, unknownTopic(script)));
        script.ask("no session", acknowledge(group, "a", 1, topic, 0, 0, ACCEPT));
        script.ask("all six", fetch(group, "a", OPEN, topic));
        script.ask("a wrong epoch", fetch(group, "a", 7, topic));
        script.ask("nothing for another", fetch(group, "b", OPEN, topic).setMaxWaitMs(10));
        script.ask("opening a session", acknowledge(group, "a", OPEN, topic, 0, 0, ACCEPT));
        script.ask("another's records", acknowledge(group, "b", 1, topic, 0, 0, ACCEPT));
        script.ask("a backward range", acknowledge(group, "a", 1, topic, 3, 2, ACCEPT));
        script.ask("too few types", acknowledge(group, "a", 2, topic, 0, 2, ACCEPT, ACCEPT));
        script.ask("an unknown type", acknowledge(group, "a", 3, topic, 0, 0, 9));
        script.ask("beyond what was delivered", acknowledge(group, "a", 4, topic, 0, 9, ACCEPT));
        script.ask("an unannounced renewal", acknowledge(group, "a", 5, topic, 0, 0, RENEW));
        script.ask("one of each", acknowledge(group, "a", 6, topic, 0, 2, ACCEPT, RELEASE, REJECT));
        script.ask("a finished record", acknowledge(group, "a", 7, topic, 2, 2, ACCEPT));
        script.ask("one below the start", acknowledge(group, "a", 8, topic, 0, 0, ACCEPT));
        script.ask("the released one", fetch(group, "b", 2, topic));
        script.ask("the lag", describe(group));
        script.ask("the released one", acknowledge(group, "b", 3, topic, 1, 1, ACCEPT));
        if (script.version(SHARE_ACKNOWLEDGE) >= 2) {
            script.ask(
                    "a renewal", acknowledge(group, "a", 9, topic, 3, 3, RENEW).setIsRenewAck(true));
            script.ask("a renewal that fetches", fetch(group, "a", 10, topic).setIsRenewAck(true));
        }
        script.ask("closing", acknowledge(group, "a", CLOSE, topic, 3, 3, ACCEPT));
        script.ask(
                "what the first still held",
                fetch(group, "b", 4, topic)
                        .setShareAcquireMode((byte) 1)
                        .setMaxRecords(script.version(SHARE_FETCH) >= 2 ? 1 : 2));
        script.ask(
                "closing", fetch(group, "b", CLOSE, topic).setTopics(new ShareFetchRequestData.FetchTopicCollection()));
    }

    private static ShareGroupHeartbeatRequestData join(String group, String member, TestTopic topic) {
        return heartbeat(group, member, OPEN).setSubscribedTopicNames(List.of(topic.name()));
    }

    static ShareGroupHeartbeatRequestData heartbeat(String group, String member, int epoch) {
        return new ShareGroupHeartbeatRequestData()
                .setGroupId(group)
                .setMemberId(member)
                .setMemberEpoch(epoch);
    }

    static AlterShareGroupOffsetsRequestData alter(String group, TestTopic topic, int partition, long offset) {
        var request = new AlterShareGroupOffsetsRequestData().setGroupId(group);
        request.topics()
                .add(new AlterShareGroupOffsetsRequestTopic()
                        .setTopicName(topic.name())
                        .setPartitions(List.of(new AlterShareGroupOffsetsRequestPartition()
                                .setPartitionIndex(partition)
                                .setStartOffset(offset))));
        return request;
    }

    /** With no topic, asks for all. */
    static DescribeShareGroupOffsetsRequestData describe(String group, TestTopic... topics) {
        List<DescribeShareGroupOffsetsRequestTopic> named = Stream.of(topics)
                .map(topic -> new DescribeShareGroupOffsetsRequestTopic()
                        .setTopicName(topic.name())
                        .setPartitions(List.of(0, 1)))
                .toList();
        return new DescribeShareGroupOffsetsRequestData()
                .setGroups(List.of(new DescribeShareGroupOffsetsRequestGroup()
                        .setGroupId(group)
                        .setTopics(named.isEmpty() ? null : named)));
    }

    static DeleteShareGroupOffsetsRequestData delete(String group, TestTopic topic) {
        return new DeleteShareGroupOffsetsRequestData()
                .setGroupId(group)
                .setTopics(List.of(new DeleteShareGroupOffsetsRequestTopic().setTopicName(topic.name())));
    }

    static ShareFetchRequestData fetch(String group, String member, int epoch, TestTopic topic) {
        var wanted = new ShareFetchRequestData.FetchTopic().setTopicId(topic.id());
        wanted.partitions().add(new ShareFetchRequestData.FetchPartition());
        var request = new ShareFetchRequestData()
                .setGroupId(group)
                .setMemberId(member)
                .setShareSessionEpoch(epoch)
                .setMaxWaitMs(TestTimeout.LIMIT_MS / 2)
                .setMinBytes(1)
                .setMaxRecords(500)
                .setBatchSize(500);
        request.topics().add(wanted);
        return request;
    }

    static ShareAcknowledgeRequestData acknowledge(
            String group, String member, int epoch, TestTopic topic, long first, long last, int... types) {
        var range = new ShareAcknowledgeRequestData.AcknowledgementBatch()
                .setFirstOffset(first)
                .setLastOffset(last)
                .setAcknowledgeTypes(
                        IntStream.of(types).mapToObj(type -> (byte) type).toList());
        var answered = new ShareAcknowledgeRequestData.AcknowledgeTopic().setTopicId(topic.id());
        answered.partitions()
                .add(new ShareAcknowledgeRequestData.AcknowledgePartition().setAcknowledgementBatches(List.of(range)));
        var request = new ShareAcknowledgeRequestData()
                .setGroupId(group)
                .setMemberId(member)
                .setShareSessionEpoch(epoch);
        request.topics().add(answered);
        return request;
    }
}
