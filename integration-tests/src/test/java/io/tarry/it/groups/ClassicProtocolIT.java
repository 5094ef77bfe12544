package io.tarry.it.groups;

import static io.tarry.it.harness.Clients.uniqueName;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.tuple;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The classic group protocol, request by request. */
class ClassicProtocolIT {
    private final RunningBroker tarry = Tarry.shared();
    private final String group = uniqueName("group");

    @AutoClose
    private final Clients clients = new Clients(tarry);

    private final List<WireMember> members = new ArrayList<>();

    @AfterEach
    void disconnect() {
        members.forEach(WireMember::close);
    }

    @Test
    void aSecondMemberIsHeardOfByHeartbeatAndBothAreAssignedInOneRound() {
        WireMember first = member(null).enterAlone();
        WireMember second = member(null);

        beginRebalance(first, second);
        first.sendJoin();

        assertThat(first.awaitJoin().members())
                .extracting(each -> each.memberId())
                .containsExactlyInAnyOrder(first.id(), second.id());
        assertThat(second.awaitJoin().generationId()).isEqualTo(2);
        second.sendSync();
        assertThat(first.heartbeat()).isEqualTo(Errors.NONE);
        first.sendSync(first, second);
        assertThat(first.awaitAssignment()).isEqualTo("share of " + first.id());
        assertThat(second.awaitAssignment())
                .as("a sync sent before the leader's")
                .isEqualTo("share of " + second.id());
    }

    @Test
    void aCommitCountsWhileARebalanceIsPreparedButNotFromAnOldGeneration() {
        TestTopic topic = clients.newTopic(1);
        WireMember first = member(null).enterAlone();
        WireMember second = member(null);

        beginRebalance(first, second);
        assertThat(first.commit(topic, 5, 1)).isEqualTo(Errors.NONE);
        first.sendJoin();
        first.awaitJoin();
        first.sendSync(first, second);
        first.awaitAssignment();

        assertThat(first.commit(topic, 6, 1)).isEqualTo(Errors.ILLEGAL_GENERATION);
        assertThat(new Offsets(clients, group).all()).containsExactly(entry(topic.partition(0), 5L));
    }

    @Test
    void aCommitFromOutsideCountsOnlyWhileTheGroupIsEmpty() {
        TestTopic topic = clients.newTopic(1);
        WireMember outsider = member(null);

        assertThat(outsider.commit(topic, 1, -1)).isEqualTo(Errors.NONE);
        member(null).enterAlone();

        assertThat(outsider.commit(topic, 2, -1)).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    }

    @Test
    void aPartitionWithNoCommitHasOffsetMinusOneAndIsLeftOutOfAll() {
        TestTopic topic = clients.newTopic(2);
        var offsets = new Offsets(clients, group);
        offsets.set(topic.partition(0), 4);
        var request = new OffsetFetchRequestData()
                .setGroupId(group)
                .setTopics(List.of(
                        new OffsetFetchRequestTopic().setName(topic.name()).setPartitionIndexes(List.of(0, 1, 0))));

        try (var wire = new Wire(tarry)) {
            assertThat(wire.call(request, 7, OffsetFetchResponseData.class)
                            .topics()
                            .get(0)
                            .partitions())
                    .extracting(each -> each.committedOffset(), each -> Errors.forCode(each.errorCode()))
                    .containsExactly(tuple(4L, Errors.NONE), tuple(-1L, Errors.NONE));
        }
        assertThat(offsets.all()).containsExactly(entry(topic.partition(0), 4L));
    }

    @Test
    void aStaticMemberThatRestartsKeepsItsShareAndFencesItsOldSelf() {
        WireMember before = member("worker-1").enterAlone();
        WireMember after = member("worker-1");

        after.sendJoin();
        after.awaitJoin();
        after.sendSync();

        assertThat(after.awaitAssignment()).isEqualTo("share of " + before.id());
        assertThat(after.generation()).isEqualTo(before.generation());
        assertThat(before.heartbeat()).isEqualTo(Errors.FENCED_INSTANCE_ID);
    }

    @Test
    void aMemberThatHangsUpWhileJoiningDoesNotStopTheRebalance() {
        WireMember first = member(null).enterAlone();
        WireMember second = member(null);
        beginRebalance(first, second);

        second.close();
        first.sendJoin();

        assertThat(first.awaitJoin().generationId()).isEqualTo(2);
    }

    private static void beginRebalance(WireMember present, WireMember newcomer) {
        newcomer.sendJoin();
        await("news of the rebalance").until(() -> present.heartbeat() == Errors.REBALANCE_IN_PROGRESS);
    }

    private WireMember member(String instanceId) {
        var member = new WireMember(tarry, group, instanceId);
        members.add(member);
        return member;
    }
}
