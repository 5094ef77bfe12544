package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.NO_SUCH_PARTITION;
import static io.tarry.it.differential.scenarios.ScenarioSetup.group;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.unknownTopic;
import static org.apache.kafka.common.protocol.ApiKeys.HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.JOIN_GROUP;
import static org.apache.kafka.common.protocol.ApiKeys.LEAVE_GROUP;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_COMMIT;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_DELETE;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.SYNC_GROUP;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import io.tarry.it.harness.TestTopic;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestPartition;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;

final class CommittedOffsetScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("commits", CommittedOffsetScenarios::withoutMembers, OFFSET_COMMIT, OFFSET_FETCH)
                    .needing(HEARTBEAT),
            Scenario.of("fencing", CommittedOffsetScenarios::withAMember, OFFSET_COMMIT, OFFSET_FETCH)
                    .needing(JOIN_GROUP, SYNC_GROUP, LEAVE_GROUP),
            Scenario.of("forget", CommittedOffsetScenarios::deleting, OFFSET_DELETE)
                    .needing(OFFSET_COMMIT, OFFSET_FETCH, JOIN_GROUP, SYNC_GROUP, LEAVE_GROUP));

    private static final List<Integer> SOME_UNKNOWN = List.of(0, 1, NO_SUCH_PARTITION);

    private CommittedOffsetScenarios() {}

    private static void withoutMembers(Script script) {
        TestTopic a = topic(script, "a");
        TestTopic b = topic(script, "b");
        TestTopic unknown = unknownTopic(script);
        String group = group(script, "g");
        script.ask("before any commit", committed(script, group, List.of(a, unknown)));
        for (int i = 0; i < 5; i++) {
            var partition = offset(script.random().nextInt(2), script.random().nextLong(1L << 40))
                    .setCommittedLeaderEpoch(script.random().nextInt(-1, 3))
                    .setCommittedMetadata(script.pick(Arrays.asList(null, "", "note")));
            script.ask("random commit " + i, commit(group, script.pick(List.of(a, b)), partition));
        }
        script.ask(
                "an unknown partition beside a known one",
                commit(group, a, offset(NO_SUCH_PARTITION, 1), offset(0, 1)));
        script.ask("an unknown topic", commit(group, unknown, offset(0, 1)));
        script.ask(
                "too much metadata",
                commit(group, a, offset(0, 2).setCommittedMetadata("x".repeat(5_000)), offset(1, 2)));
        script.ask(
                "a generation in an unknown group",
                commit(script.name("unknown"), a, offset(0, 3)).setGenerationIdOrMemberEpoch(1));
        script.ask("two topics", committed(script, group, List.of(a, b)));
        if (script.version(OFFSET_FETCH) >= 2) {
            script.ask(
                    "all topics", committed(script, group, null).setRequireStable(script.version(OFFSET_FETCH) >= 7));
        }
    }

    private static void withAMember(Script script) {
        TestTopic topic = topic(script, "a");
        String group = group(script, "g");
        var member = new ClassicMember(script, group);
        member.enterAlone("a member");
        var request = commit(group, topic, offset(0, 5));
        script.ask("from outside the group", request);
        script.ask(
                "from an unknown member",
                request.setMemberId("nobody").setGenerationIdOrMemberEpoch(member.generation()));
        script.ask("from the member", request.setMemberId(member.id()));
        script.ask(
                "from another generation",
                commit(group, topic, offset(0, 6)).setMemberId(member.id()).setGenerationIdOrMemberEpoch(9));
        script.ask("the member leaves", member.leave());
        script.ask("from outside the empty group", commit(group, topic, offset(1, 7)));
        script.ask("what holds", committed(script, group, List.of(topic)));
    }

    private static void deleting(Script script) {
        TestTopic topic = topic(script, "a");
        String group = group(script, "g");
        script.ask("an unknown group", delete(group, topic, 0));
        script.ask("no group name", delete("", topic, 0));
        script.ask("two offsets", commit(group, topic, offset(0, 5), offset(1, 6)));
        script.ask("a known and an unknown partition", delete(group, topic, 0, NO_SUCH_PARTITION));
        script.ask("an unknown topic", delete(group, unknownTopic(script), 0));
        var member = new ClassicMember(script, group);
        member.enterAlone("a member");
        script.ask("while the group has a member", delete(group, topic, 1));
        script.ask("the member leaves", member.leave());
        script.ask("what is left", committed(script, group, List.of(topic)));
    }

    static OffsetCommitRequestPartition offset(int partition, long offset) {
        return new OffsetCommitRequestPartition().setPartitionIndex(partition).setCommittedOffset(offset);
    }

    static OffsetCommitRequestData commit(String group, TestTopic topic, OffsetCommitRequestPartition... offsets) {
        return new OffsetCommitRequestData()
                .setGroupId(group)
                .setTopics(List.of(new OffsetCommitRequestTopic()
                        .setName(topic.name())
                        .setTopicId(topic.id())
                        .setPartitions(List.of(offsets))));
    }

    /** Null topics mean all. Version 8 moved the whole request into a list of groups. */
    private static OffsetFetchRequestData committed(Script script, String group, List<TestTopic> topics) {
        if (script.version(OFFSET_FETCH) < 8) {
            return new OffsetFetchRequestData()
                    .setGroupId(group)
                    .setTopics(mapUnlessNull(
                            topics,
                            topic -> new OffsetFetchRequestTopic()
                                    .setName(topic.name())
                                    .setPartitionIndexes(SOME_UNKNOWN)));
        }
        return new OffsetFetchRequestData()
                .setGroups(List.of(new OffsetFetchRequestGroup()
                        .setGroupId(group)
                        .setTopics(mapUnlessNull(
                                topics,
                                topic -> new OffsetFetchRequestTopics()
                                        .setName(topic.name())
                                        .setTopicId(topic.id())
                                        .setPartitionIndexes(SOME_UNKNOWN)))));
    }

    private static <T> List<T> mapUnlessNull(List<TestTopic> topics, Function<TestTopic, T> mapper) {
        return topics == null ? null : topics.stream().map(mapper).toList();
    }

    private static OffsetDeleteRequestData delete(String group, TestTopic topic, Integer... partitions) {
        var request = new OffsetDeleteRequestData().setGroupId(group);
        request.topics()
                .add(new OffsetDeleteRequestTopic()
                        .setName(topic.name())
                        .setPartitions(Stream.of(partitions)
                                .map(index -> new OffsetDeleteRequestPartition().setPartitionIndex(index))
                                .toList()));
        return request;
    }
}
