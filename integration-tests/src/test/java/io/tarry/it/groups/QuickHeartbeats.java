package io.tarry.it.groups;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;

/** A broker and stock consumers that exchange heartbeats ten times a second, so that rebalances take no time. */
final class QuickHeartbeats {
    enum Protocol {
        EAGER("heartbeat.interval.ms=100"),
        COOPERATIVE(
                "heartbeat.interval.ms=100",
                "partition.assignment.strategy=" + CooperativeStickyAssignor.class.getName()),
        KIP_848("group.protocol=consumer");

        private final String settings;

        Protocol(String... settings) {
            this.settings = String.join(" ", settings);
        }

        Consumer<String, String> consumer(Clients clients, String group, String... more) {
            return clients.consumer(
                    (settings + " fetch.max.wait.ms=50 group.id=" + group + " " + String.join(" ", more)).split(" "));
        }

        Consumer<String, String> member(Clients clients, String group, TestTopic topic, String... more) {
            Consumer<String, String> member = consumer(clients, group, more);
            member.subscribe(List.of(topic.name()));
            return member;
        }
    }

    private QuickHeartbeats() {}

    static Tarry broker() {
        return new Tarry()
                .withSetting("group.consumer.min.heartbeat.interval.ms=100")
                .withSetting("group.consumer.heartbeat.interval.ms=100")
                .withSetting("group.consumer.assignment.interval.ms=0")
                .start();
    }

    /** Polls until the members hold equal and separate shares of so many partitions. No record may arrive meanwhile. */
    static void awaitBalance(int partitionCount, List<Consumer<String, String>> members) {
        await("equal shares").until(() -> {
            members.forEach(
                    member -> assertThat(member.poll(Duration.ofMillis(10))).isEmpty());
            return members.stream().allMatch(member -> member.assignment().size() == partitionCount / members.size())
                    && members.stream()
                                    .flatMap(member -> member.assignment().stream())
                                    .distinct()
                                    .count()
                            == partitionCount;
        });
    }
}
