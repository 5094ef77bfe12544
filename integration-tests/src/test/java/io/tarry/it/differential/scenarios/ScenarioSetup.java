package io.tarry.it.differential.scenarios;

import static io.tarry.it.harness.TestTimeout.await;
import static io.tarry.it.harness.WireBatch.recordAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.differential.Script;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.WireBatch;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** What many scenarios set up before they ask anything. */
final class ScenarioSetup {
    static final int NODE_ID = 1;
    static final int NO_SUCH_NODE = 9;
    static final int NO_SUCH_PARTITION = 9;

    private ScenarioSetup() {}

    /** A new topic of two partitions, with settings written {@code key=value}. */
    static TestTopic topic(Script script, String role, String... settings) {
        String name = script.name(role);
        var answer = script.wire().call(createTopics(creatable(name, settings)), CreateTopicsResponseData.class);
        script.awaitMetadata();
        assertThat(answer.topics().find(name).errorCode()).as("%s", answer).isZero();
        return script.introduce(new TestTopic(name, answer.topics().find(name).topicId(), 2));
    }

    static TestTopic unknownTopic(Script script) {
        return script.introduce(new TestTopic(script.name("unknown"), new Uuid(7, 7), 2));
    }

    /** A new topic with four batches in each partition, and at least eight records. */
    static TestTopic filledTopic(Script script, String role) {
        TestTopic topic = topic(script, role);
        for (int i = 0; i < 8; i++) {
            assertThat(script.wire().produce(topic, i % 2, randomBatch(script)).errorCode())
                    .isZero();
        }
        return topic;
    }

    /** Two to four records in any codec, made in no particular order during the last second. */
    static WireBatch randomBatch(Script script) {
        var records = new SimpleRecord[script.random().nextInt(2, 5)];
        Arrays.setAll(
                records,
                i -> recordAt(randomRecentMs(script), "v".repeat(script.random().nextInt(20)), "h=" + i));
        return WireBatch.of(script.pick(List.of(CompressionType.values())), records);
    }

    static long randomRecentMs(Script script) {
        return script.nowMs() - script.random().nextInt(1_000);
    }

    /** A name for a new group, once its coordinator has loaded. */
    static String group(Script script, String role) {
        String group = script.name(role);
        var find = new FindCoordinatorRequestData().setKey(group);
        await("a coordinator")
                .until(() -> script.wire()
                                .call(find, 3, FindCoordinatorResponseData.class)
                                .errorCode()
                        == 0);
        var probe = new HeartbeatRequestData().setGroupId(group).setMemberId("nobody");
        await("a loaded coordinator")
                .until(() ->
                        script.wire().call(probe, HeartbeatResponseData.class).errorCode()
                                == Errors.UNKNOWN_MEMBER_ID.code());
        return group;
    }

    static CreatableTopic creatable(String name, String... settings) {
        var topic = new CreatableTopic().setName(name).setNumPartitions(2).setReplicationFactor((short) 1);
        for (String setting : settings) {
            topic.configs()
                    .add(new CreatableTopicConfig().setName(settingKey(setting)).setValue(settingValue(setting)));
        }
        return topic;
    }

    static CreateTopicsRequestData createTopics(CreatableTopic... topics) {
        var request = new CreateTopicsRequestData();
        request.topics().addAll(List.of(topics));
        return request;
    }

    static String settingKey(String setting) {
        return setting.split("=", 2)[0];
    }

    /** Returns the value of {@code key=value}, or null if there is only a key. */
    static String settingValue(String setting) {
        return setting.contains("=") ? setting.split("=", 2)[1] : null;
    }
}
