package io.tarry.coordinator.group;

import static io.tarry.coordinator.group.GroupTestNode.CALLER;
import static io.tarry.coordinator.group.GroupTestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.group.state.GroupLimits;
import io.tarry.coordinator.group.state.RegexLimit;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.errors.InvalidRegularExpression;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GroupLimitsTest {
    @TempDir
    Path folder;

    @Test
    void aGroupBeyondTheLimitIsRefusedUntilAnotherIsDeleted() {
        try (var node = new GroupTestNode(folder, "max.groups=2")) {
            node.createTopic("orders", 1);
            node.commit("a", "orders", 1, 1);
            node.commit("b", "orders", 1, 1);
            node.restart();

            assertThatThrownBy(() -> node.commit("c", "orders", 1, 1)).hasMessageContaining("max.groups of 2");
            assertThatThrownBy(() -> get(node.groups().membership().join(CALLER, join("c", 0))))
                    .hasMessageContaining("max.groups");
            assertThatThrownBy(() -> get(node.groups().membership().heartbeat(CALLER, heartbeat("c"))))
                    .hasMessageContaining("max.groups");
            assertThat(node.commit("a", "orders", 1, 2)).isEqualTo(Errors.NONE);

            get(node.groups().admin().delete(CALLER, List.of("b")));
            assertThat(node.commit("c", "orders", 1, 1)).isEqualTo(Errors.NONE);
        }
    }

    @Test
    void whenTheStateIsFullOffsetsMoveButNoneIsAdded() {
        try (var node = new GroupTestNode(folder, "group.state.max.bytes=1000")) {
            node.createTopic("orders", 5);
            node.commit("a", "orders", 4, 1);

            assertThat(node.commit("a", "orders", 4, 2)).isEqualTo(Errors.NONE);
            assertThatThrownBy(() -> node.commit("a", "orders", 5, 3)).hasMessageContaining("group.state.max.bytes");
            assertThatThrownBy(() -> node.commit("b", "orders", 1, 3)).hasMessageContaining("group.state.max.bytes");
        }
    }

    @Test
    void oversizedNamesSubscriptionsAndPatternsMakeNoGroup() {
        try (var node = new GroupTestNode(folder)) {
            GroupMembership membership = node.groups().membership();
            String tooLong = "x".repeat(GroupsConfig.MAX_ID_CHARS + 1);

            assertThatThrownBy(() -> get(membership.join(CALLER, join(tooLong, 0))))
                    .isInstanceOf(InvalidGroupIdException.class);
            assertThatThrownBy(() -> get(membership.join(CALLER, join("g", 0).setGroupInstanceId(tooLong))))
                    .hasMessageContaining("instance id");
            assertThatThrownBy(() -> get(membership.join(CALLER, join("g", GroupLimits.MAX_SUBSCRIPTION_BYTES))))
                    .hasMessageContaining("subscription");
            assertThatThrownBy(() -> get(membership.heartbeat(
                            CALLER, heartbeat("g").setSubscribedTopicNames(Collections.nCopies(1024, tooLong)))))
                    .hasMessageContaining("subscription");
            assertThatThrownBy(() -> get(
                            membership.heartbeat(CALLER, heartbeat("g").setSubscribedTopicRegex("(a{1000}){1000}"))))
                    .isInstanceOf(InvalidRegularExpression.class);
            assertThat(node.groupIds()).isEmpty();
        }
    }

    @Test
    void aChangeTooLargeForASegmentIsTakenBack() {
        try (var node = new GroupTestNode(folder)) {
            var names =
                    IntStream.range(0, 4000).mapToObj(i -> "t".repeat(240) + i).toList();

            var answer = get(
                    node.groups().membership().heartbeat(CALLER, heartbeat("g").setSubscribedTopicNames(names)));

            assertThat(answer.errorMessage()).contains("The change to the group takes");
            assertThat(node.groupIds()).isEmpty();
            assertThat(get(node.groups().membership().heartbeat(CALLER, heartbeat("g")))
                            .errorCode())
                    .isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "((a{1000}){1000}){1000}",
                "(a{1,999}){2,999}",
                "(a{999})\\Q\\E{999}",
                "a{999}?(?i){999}",
                "a{99999999999999999999}"
            })
    void aPatternThatWouldCompileToAHugeProgramIsRefused(String regex) {
        assertThatThrownBy(() -> RegexLimit.check(regex)).isInstanceOf(InvalidRegularExpression.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "orders-.*",
                "[a-z.]{1,249}",
                "job-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
                "\\d{4}-\\d{2}-\\d{2}"
            })
    void anOrdinaryPatternPasses(String regex) {
        assertThatCode(() -> RegexLimit.check(regex)).doesNotThrowAnyException();
    }

    private static JoinGroupRequestData join(String group, int subscriptionBytes) {
        var request = new JoinGroupRequestData()
                .setGroupId(group)
                .setProtocolType("workers")
                .setSessionTimeoutMs(10_000);
        request.protocols()
                .add(new JoinGroupRequestProtocol().setName("range").setMetadata(new byte[subscriptionBytes]));
        return request;
    }

    private static ConsumerGroupHeartbeatRequestData heartbeat(String group) {
        return new ConsumerGroupHeartbeatRequestData()
                .setGroupId(group)
                .setMemberId("a")
                .setRebalanceTimeoutMs(1000)
                .setSubscribedTopicNames(List.of("orders"))
                .setTopicPartitions(List.of());
    }
}
