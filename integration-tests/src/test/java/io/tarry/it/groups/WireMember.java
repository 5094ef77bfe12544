package io.tarry.it.groups;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;

/** A member of a classic group on a connection of its own, which sends each request only when the test says so. */
final class WireMember implements AutoCloseable {
    private static final int TIMEOUT_MS = 5 * TestTimeout.LIMIT_MS;

    private final Wire wire;
    private final String group;
    private final String instanceId;
    private String id = "";
    private int generation = -1;

    /** The instance id is null for a dynamic member. */
    WireMember(RunningBroker broker, String group, String instanceId) {
        this.wire = new Wire(broker);
        this.group = group;
        this.instanceId = instanceId;
    }

    String id() {
        return id;
    }

    int generation() {
        return generation;
    }

    WireMember enterAlone() {
        sendJoin();
        awaitJoin();
        sendSync(this);
        awaitAssignment();
        return this;
    }

    void sendJoin() {
        if (id.isEmpty() && instanceId == null) {
            JoinGroupResponseData answer = wire.call(join(), JoinGroupResponseData.class);
            assertThat(Errors.forCode(answer.errorCode())).isEqualTo(Errors.MEMBER_ID_REQUIRED);
            id = answer.memberId();
        }
        wire.send(join());
    }

    JoinGroupResponseData awaitJoin() {
        JoinGroupResponseData answer = wire.receive(JoinGroupResponseData.class);
        assertThat(Errors.forCode(answer.errorCode())).isEqualTo(Errors.NONE);
        id = answer.memberId();
        generation = answer.generationId();
        return answer;
    }

    /**
     * Sends SyncGroup. The group's leader passes the members, each of which is assigned the text "share of" and its id.
     */
    void sendSync(WireMember... members) {
        wire.send(new SyncGroupRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setGroupInstanceId(instanceId)
                .setGenerationId(generation)
                .setProtocolType("workers")
                .setProtocolName("range")
                .setAssignments(Stream.of(members)
                        .map(member -> new SyncGroupRequestAssignment()
                                .setMemberId(member.id)
                                .setAssignment(("share of " + member.id).getBytes(UTF_8)))
                        .toList()));
    }

    String awaitAssignment() {
        SyncGroupResponseData answer = wire.receive(SyncGroupResponseData.class);
        assertThat(Errors.forCode(answer.errorCode())).isEqualTo(Errors.NONE);
        return new String(answer.assignment(), UTF_8);
    }

    Errors heartbeat() {
        var request = new HeartbeatRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setGroupInstanceId(instanceId)
                .setGenerationId(generation);
        return Errors.forCode(wire.call(request, HeartbeatResponseData.class).errorCode());
    }

    /** Commits for partition 0. */
    Errors commit(TestTopic topic, long offset, int asOfGeneration) {
        var request = new OffsetCommitRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setGroupInstanceId(instanceId)
                .setGenerationIdOrMemberEpoch(asOfGeneration)
                .setTopics(List.of(new OffsetCommitRequestTopic()
                        .setTopicId(topic.id())
                        .setPartitions(List.of(new OffsetCommitRequestPartition().setCommittedOffset(offset)))));
        return Errors.forCode(wire.call(request, OffsetCommitResponseData.class)
                .topics()
                .get(0)
                .partitions()
                .get(0)
                .errorCode());
    }

    private JoinGroupRequestData join() {
        var request = new JoinGroupRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setGroupInstanceId(instanceId)
                .setSessionTimeoutMs(TIMEOUT_MS)
                .setRebalanceTimeoutMs(TIMEOUT_MS)
                .setProtocolType("workers");
        request.protocols().add(new JoinGroupRequestProtocol().setName("range"));
        return request;
    }

    @Override
    public void close() {
        wire.close();
    }
}
