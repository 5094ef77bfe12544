package io.tarry.it.groups;

import static io.tarry.it.groups.QuickHeartbeats.awaitBalance;
import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.Clients.uniqueName;
import static io.tarry.it.harness.Clients.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.it.groups.QuickHeartbeats.Protocol;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StockConsumersIT {
    @AutoClose
    private static final Tarry TARRY = QuickHeartbeats.broker();

    @AutoClose
    private final Clients clients = new Clients(TARRY);

    private final String group = uniqueName("group");

    @ParameterizedTest
    @EnumSource
    void membersHandPartitionsOverWithoutLossOrRepeats(Protocol protocol) {
        TestTopic topic = clients.newTopic(2);
        var first = protocol.member(clients, group, topic);
        var second = protocol.member(clients, group, topic);
        awaitBalance(2, List.of(first, second));

        sendToEach(topic, "shared");
        assertThat(values(take(first, 1))).containsExactly("shared");
        assertThat(values(take(second, 1))).containsExactly("shared");
        first.commitSync();
        second.commitSync();
        second.close();
        awaitBalance(2, List.of(first));
        sendToEach(topic, "alone");

        assertThat(values(take(first, 2))).containsExactly("alone", "alone");
    }

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "KIP_848"})
    void aStaticMemberGetsItsPartitionsBackWithNoRebalance(Protocol protocol) {
        TestTopic topic = clients.newTopic(4);
        var steady = protocol.member(clients, group, topic, "group.instance.id=steady");
        var before = protocol.member(clients, group, topic, "group.instance.id=restarts");
        awaitBalance(4, List.of(steady, before));
        Set<TopicPartition> held = Set.copyOf(before.assignment());
        int generation = TestTimeout.await("one generation")
                .until(
                        () -> before.groupMetadata().generationId(),
                        seen -> seen == steady.groupMetadata().generationId());

        before.close();
        var after = protocol.member(clients, group, topic, "group.instance.id=restarts");
        awaitBalance(4, List.of(steady, after));

        assertThat(after.assignment()).isEqualTo(held);
        assertThat(after.groupMetadata().generationId()).isEqualTo(generation);
    }

    @Test
    void theBrokerMatchesAPatternAndFollowsItsTopicsAsTheyGrowAndGo() {
        TestTopic growing = clients.createTopic(group + "-1", 1);
        TestTopic doomed = clients.createTopic(group + "-2", 1);
        clients.createTopic(group + "-other", 1);
        var member =
                Protocol.KIP_848.consumer(clients, group, "metadata.max.age.ms=100", "allow.auto.create.topics=false");

        member.subscribe(new SubscriptionPattern(group + "-[0-9]"));
        awaitBalance(2, List.of(member));
        assertThat(member.assignment()).containsOnly(growing.partition(0), doomed.partition(0));

        get(clients.admin()
                .createPartitions(Map.of(growing.name(), NewPartitions.increaseTo(3)))
                .all());
        awaitBalance(4, List.of(member));
        get(clients.admin().deleteTopics(List.of(doomed.name())).all());
        awaitBalance(3, List.of(member));
        assertThat(member.assignment()).extracting(TopicPartition::topic).containsOnly(growing.name());
    }

    @Test
    void aNewTopicOfADeletedOnesNameIsReadFromItsStart() {
        TestTopic old = clients.newTopic(1);
        new Offsets(clients, group).set(old.partition(0), 1);

        get(clients.admin().deleteTopics(List.of(old.name())).all());
        TestTopic namesake = clients.createTopic(old.name(), 1);
        sendToEach(namesake, "first");
        sendToEach(namesake, "second");

        assertThat(new Offsets(clients, group).all()).isEmpty();
        assertThat(values(take(Protocol.EAGER.member(clients, group, namesake), 2)))
                .containsExactly("first", "second");
    }

    @Test
    void aGroupSettingReachesItsMembersAndOneThatWouldDoNothingIsRefused() {
        set("consumer.heartbeat.interval.ms", " 700 ");
        var join = new ConsumerGroupHeartbeatRequestData()
                .setGroupId(group)
                .setMemberId("a")
                .setRebalanceTimeoutMs(1000)
                .setSubscribedTopicNames(List.of("none"))
                .setTopicPartitions(List.of());

        try (var wire = new Wire(TARRY)) {
            assertThat(wire.call(join, ConsumerGroupHeartbeatResponseData.class).heartbeatIntervalMs())
                    .isEqualTo(700);
        }
        assertThatThrownBy(() -> set("consumer.assignor.offload.enable", "true"))
                .isInstanceOf(InvalidConfigurationException.class)
                .hasMessageContaining("consumer.session.timeout.ms");
    }

    private void set(String name, String value) {
        var change = new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
        get(clients.admin()
                .incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.GROUP, group), List.of(change)))
                .all());
    }

    private void sendToEach(TestTopic topic, String value) {
        try (var wire = new Wire(TARRY)) {
            for (int index = 0; index < topic.partitionCount(); index++) {
                assertThat(wire.produce(topic, index, WireBatch.of(value)).errorCode())
                        .isZero();
            }
        }
    }
}
