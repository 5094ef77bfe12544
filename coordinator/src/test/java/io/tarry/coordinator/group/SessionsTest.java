package io.tarry.coordinator.group;

import static io.tarry.coordinator.group.GroupTestNode.CALLER;
import static io.tarry.coordinator.group.GroupTestNode.PATIENCE;
import static io.tarry.coordinator.group.GroupTestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What happens to members as time passes. */
class SessionsTest {
    private static final Duration SESSION = Duration.ofSeconds(10);

    @TempDir
    Path folder;

    private GroupTestNode node;

    @BeforeEach
    void start() {
        node = new GroupTestNode(folder);
    }

    @AfterEach
    void stop() {
        node.close();
    }

    @Test
    void theFirstMemberOfANewGroupJoinsWithNoTimePassing() {
        assertThat(get(join(newMemberId())).generationId()).isEqualTo(1);
    }

    @Test
    void aSilentMemberIsRemovedAfterItsSessionAlsoIfTheBrokerRestarted() {
        String member = enterAlone();
        node.restart();
        node.advance(SESSION.minusSeconds(1));
        assertThat(members()).containsExactly(member);

        node.advance(Duration.ofSeconds(2));

        await().atMost(PATIENCE).untilAsserted(() -> assertThat(members()).isEmpty());
    }

    @Test
    void aMemberThatWaitsInJoinOrSyncNeedsNoHeartbeats() {
        String leader = enterAlone();
        String follower = newMemberId();

        CompletableFuture<JoinGroupResponseData> joining = join(follower);
        outlastASessionWithHeartbeatsOf(leader, 1);
        assertThat(get(join(leader)).members()).hasSize(2);
        assertThat(get(joining).generationId()).isEqualTo(2);

        CompletableFuture<SyncGroupResponseData> syncing = sync(follower, 2);
        outlastASessionWithHeartbeatsOf(leader, 2);
        assertThat(get(sync(leader, 2)).errorCode()).isZero();
        assertThat(get(syncing).errorCode()).isZero();
    }

    @Test
    void aMemberThatTakesAnIdAndNeverReturnsDoesNotHoldUpTheGroup() {
        String member = enterAlone();
        newMemberId();
        CompletableFuture<JoinGroupResponseData> joining = join(member);

        node.advance(SESSION.plusSeconds(1));

        assertThat(get(joining).members()).extracting(each -> each.memberId()).containsExactly(member);
    }

    @Test
    void aGroupsOwnSessionTimeOutHoldsAfterARestart() {
        for (String group : List.of("plain", "patient")) {
            get(node.groups()
                    .membership()
                    .heartbeat(
                            CALLER,
                            new ConsumerGroupHeartbeatRequestData()
                                    .setGroupId(group)
                                    .setMemberId("a")
                                    .setRebalanceTimeoutMs(1000)
                                    .setSubscribedTopicNames(List.of("orders"))
                                    .setTopicPartitions(List.of())));
        }
        get(node.groups()
                .settings()
                .alter("patient", present -> Map.of("consumer.session.timeout.ms", "60000"), false));
        node.restart();

        node.advance(Duration.ofSeconds(50));

        await().atMost(PATIENCE).until(() -> consumerCount("plain") == 0);
        assertThat(consumerCount("patient")).isEqualTo(1);
        node.advance(Duration.ofSeconds(11));
        await().atMost(PATIENCE).until(() -> consumerCount("patient") == 0);
    }

    private void outlastASessionWithHeartbeatsOf(String member, int generation) {
        for (int beat = 0; beat < 4; beat++) {
            node.advance(SESSION.dividedBy(2));
            var heartbeat = new HeartbeatRequestData()
                    .setGroupId("g")
                    .setMemberId(member)
                    .setGenerationId(generation);
            assertThat(Errors.forCode(get(node.groups().membership().heartbeat(CALLER, heartbeat))
                            .errorCode()))
                    .isIn(Errors.NONE, Errors.REBALANCE_IN_PROGRESS);
        }
    }

    private String enterAlone() {
        String member = newMemberId();
        assertThat(get(sync(member, get(join(member)).generationId())).errorCode())
                .isZero();
        return member;
    }

    private String newMemberId() {
        JoinGroupResponseData answer = get(join(""));
        assertThat(Errors.forCode(answer.errorCode())).isEqualTo(Errors.MEMBER_ID_REQUIRED);
        return answer.memberId();
    }

    private CompletableFuture<JoinGroupResponseData> join(String member) {
        var request = new JoinGroupRequestData()
                .setGroupId("g")
                .setMemberId(member)
                .setProtocolType("workers")
                .setSessionTimeoutMs((int) SESSION.toMillis())
                .setRebalanceTimeoutMs(120_000);
        request.protocols().add(new JoinGroupRequestProtocol().setName("range"));
        return node.groups().membership().join(CALLER, request);
    }

    private CompletableFuture<SyncGroupResponseData> sync(String member, int generation) {
        return node.groups()
                .membership()
                .sync(
                        CALLER,
                        new SyncGroupRequestData()
                                .setGroupId("g")
                                .setMemberId(member)
                                .setGenerationId(generation));
    }

    private List<String> members() {
        return get(node.groups().admin().describeClassic(CALLER, List.of("g"))).get(0).members().stream()
                .map(each -> each.memberId())
                .toList();
    }

    private int consumerCount(String group) {
        return get(node.groups().admin().describeConsumer(CALLER, List.of(group)))
                .get(0)
                .members()
                .size();
    }
}
