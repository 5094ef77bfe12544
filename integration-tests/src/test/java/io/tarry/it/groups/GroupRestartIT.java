package io.tarry.it.groups;

import static io.tarry.it.groups.QuickHeartbeats.awaitBalance;
import static io.tarry.it.harness.Clients.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import io.tarry.it.groups.QuickHeartbeats.Protocol;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A kill has the groups replayed from the log, and a clean stop has them restored from the snapshot. */
class GroupRestartIT {
    @AutoClose
    private static final Tarry TARRY = QuickHeartbeats.broker();

    @AutoClose
    private final Clients clients = new Clients(TARRY);

    @ParameterizedTest
    @EnumSource
    void membersOfEachProtocolCarryOnAndKeepTheirOffsets(Tarry.Stop stop) {
        TestTopic topic = clients.newTopic(1);
        var members = new HashMap<String, Consumer<String, String>>();
        var generations = new HashMap<String, Object>();
        for (Protocol protocol : Protocol.values()) {
            String group = stop + "-" + protocol;
            var member = protocol.member(clients, group, topic);
            awaitBalance(1, List.of(member));
            // A classic consumer would answer committed() from the fetch of offsets that its assignment started.
            assertThat(member.position(topic.partition(0))).isZero();
            member.commitSync(Map.of(topic.partition(0), new OffsetAndMetadata(0, "before")));
            members.put(group, member);
            generations.put(group, member.groupMetadata());
        }

        TARRY.restartAfter(stop);

        members.forEach((group, member) -> {
            assertThat(member.committed(Set.of(topic.partition(0)))
                            .get(topic.partition(0))
                            .metadata())
                    .isEqualTo("before");
            member.commitSync(Map.of(topic.partition(0), new OffsetAndMetadata(0, "after")));
            assertThat(member.groupMetadata()).isEqualTo(generations.get(group));
            assertThat(describe(group).members())
                    .singleElement()
                    .matches(each -> each.assignment().topicPartitions().equals(member.assignment()));
        });
    }

    @Test
    void aGroupThatChangedProtocolOrWasDeletedStaysSo() {
        TestTopic topic = clients.newTopic(2);
        new Offsets(clients, "deleted").set(topic.partition(0), 0);
        get(clients.admin().deleteConsumerGroups(List.of("deleted")).all());
        for (String group : List.of("upgraded", "downgraded")) {
            new Offsets(clients, group).set(topic.partition(0), 0);
            var classic = Protocol.EAGER.member(clients, group, topic);
            awaitBalance(2, List.of(classic));
            var modern = Protocol.KIP_848.member(clients, group, topic);
            awaitBalance(2, List.of(classic, modern));
            (group.equals("upgraded") ? classic : modern).close();
            awaitBalance(2, List.of(group.equals("upgraded") ? modern : classic));
        }

        TARRY.restartAfter(Tarry.Stop.SIGKILL);

        assertThat(describe("upgraded").type()).isEqualTo(GroupType.CONSUMER);
        assertThat(describe("downgraded").type()).isEqualTo(GroupType.CLASSIC);
        assertThat(List.of("upgraded", "downgraded")).allSatisfy(group -> {
            assertThat(describe(group).members()).hasSize(1);
            assertThat(new Offsets(clients, group).all()).containsExactly(entry(topic.partition(0), 0L));
        });
        assertThat(get(clients.admin().listGroups().all()))
                .extracting(GroupListing::groupId)
                .doesNotContain("deleted");
    }

    @Test
    void aKillAmidCommitsKeepsTheLastThatWasAcknowledged() {
        TestTopic topic = clients.newTopic(1);
        var acknowledged = new AtomicLong();
        try (var member = new WireMember(TARRY, "busy", null).enterAlone()) {
            CompletableFuture<?> committing = CompletableFuture.runAsync(() -> {
                while (member.commit(topic, acknowledged.get() + 1, 1) == Errors.NONE) {
                    acknowledged.incrementAndGet();
                }
            });
            TestTimeout.await("many commits").until(() -> acknowledged.get() > 500);

            TARRY.restartAfter(Tarry.Stop.SIGKILL);

            assertThatThrownBy(() -> get(committing)).isInstanceOf(UncheckedIOException.class);
        }
        assertThat(new Offsets(clients, "busy").all().get(topic.partition(0)))
                .isBetween(acknowledged.get(), acknowledged.get() + 1);
    }

    private ConsumerGroupDescription describe(String group) {
        return get(clients.admin().describeConsumerGroups(List.of(group)).all()).get(group);
    }
}
