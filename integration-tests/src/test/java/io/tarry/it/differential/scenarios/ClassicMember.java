package io.tarry.it.differential.scenarios;

import static org.apache.kafka.common.protocol.ApiKeys.JOIN_GROUP;
import static org.apache.kafka.common.protocol.ApiKeys.LEAVE_GROUP;

import io.tarry.it.differential.Script;
import io.tarry.it.harness.TestTimeout;
import java.util.List;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;

/** Writes the requests of one member of a classic group, from what it was last told. */
final class ClassicMember {
    private static final int TIMEOUT_MS = 5 * TestTimeout.LIMIT_MS;

    private final Script script;
    private final String group;
    private final String instanceId;
    private String id = "";
    private int generation = -1;

    ClassicMember(Script script, String group) {
        this(script, group, null);
    }

    ClassicMember(Script script, String group, String instanceId) {
        this.script = script;
        this.group = group;
        this.instanceId = instanceId;
    }

    String id() {
        return id;
    }

    int generation() {
        return generation;
    }

    /** From version 4 on, a dynamic member's first join only fetches its id. */
    void obtainId(String who) {
        if (script.version(JOIN_GROUP) >= 4 && instanceId == null) {
            id = script.ask(who + " asks for an id", join(), JoinGroupResponseData.class)
                    .memberId();
        }
    }

    /** Joins and syncs, in a group that has no other member to wait for. */
    void enterAlone(String who) {
        obtainId(who);
        accept(script.ask(who + " joins", join(), JoinGroupResponseData.class));
        script.ask(who + " syncs", sync(this));
    }

    void accept(JoinGroupResponseData answer) {
        id = answer.memberId();
        generation = answer.generationId();
    }

    JoinGroupRequestData join() {
        return joinWith("range");
    }

    JoinGroupRequestData joinWith(String... protocols) {
        var request = new JoinGroupRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setGroupInstanceId(instanceId)
                .setSessionTimeoutMs(TIMEOUT_MS)
                .setRebalanceTimeoutMs(TIMEOUT_MS)
                .setProtocolType("workers");
        for (String protocol : protocols) {
            request.protocols()
                    .add(new JoinGroupRequestProtocol().setName(protocol).setMetadata(new byte[] {1, 2}));
        }
        return request;
    }

    /** Gives each of these members its place in the list as its assignment. */
    SyncGroupRequestData sync(ClassicMember... members) {
        var request = new SyncGroupRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setGroupInstanceId(instanceId)
                .setGenerationId(generation)
                .setProtocolType("workers")
                .setProtocolName("range");
        for (byte place = 0; place < members.length; place++) {
            request.assignments()
                    .add(new SyncGroupRequestAssignment()
                            .setMemberId(members[place].id)
                            .setAssignment(new byte[] {place}));
        }
        return request;
    }

    HeartbeatRequestData heartbeat() {
        return new HeartbeatRequestData()
                .setGroupId(group)
                .setMemberId(id)
                .setGroupInstanceId(instanceId)
                .setGenerationId(generation);
    }

    LeaveGroupRequestData leave() {
        var request = new LeaveGroupRequestData().setGroupId(group);
        return script.version(LEAVE_GROUP) < 3
                ? request.setMemberId(id)
                : request.setMembers(
                        List.of(new MemberIdentity().setMemberId(id).setGroupInstanceId(instanceId)));
    }
}
