package io.tarry.broker.positions;

import static io.tarry.store.testing.Message.delayed;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.topic.Partition;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the broker does for a topic that is relayed to Kafka. The test plays the relay. */
class RelayedTopicTest {
    private static final Duration LONG_AFTER_RETENTION = Duration.ofHours(1);

    @AutoClose
    private final TestBroker broker = TestBroker.started();

    private Partition createRelayed(String setting, String value) {
        broker.broker().topicSettings().allowRelayTargets(target -> Optional.empty());
        broker.createTopic("orders", Map.of("relay.topic", "on-kafka", setting, value));
        return broker.partition("orders", 0);
    }

    private RelayPositions positions() {
        return broker.broker().relayPositions();
    }

    @Test
    void aTopicCannotBeRelayedWhileTheRelayIsOff() {
        assertThatThrownBy(() -> broker.createTopic("orders", Map.of("relay.topic", "on-kafka")))
                .hasMessageContaining("relay.bootstrap.servers");
    }

    @Test
    void onlyRelayedTopicsWaitForTheHorizon() {
        createRelayed("retention.ms", "-1");
        broker.createTopic("local");
        long startMs = broker.nowMs();
        broker.broker().setReleaseHorizon(Long.MIN_VALUE);
        broker.produce("orders", delayed("first", "1s"), delayed("second", "2s"));
        broker.produce("local", delayed("unaffected", "2s"));

        broker.advance(Duration.ofSeconds(5));
        assertThat(broker.values("local")).containsExactly("unaffected");
        assertThat(broker.values("orders")).isEmpty();

        broker.broker().setReleaseHorizon(startMs + 1999);
        broker.settle();
        assertThat(broker.values("orders")).containsExactly("first");

        broker.kill().start().settle();
        assertThat(broker.values("orders")).containsExactly("first", "second");
    }

    @Test
    void retentionRemovesOnlyWhatIsConfirmed() {
        Partition partition = createRelayed("retention.ms", "1000");
        broker.produceEach("orders", "confirmed", "in doubt", "unsent");
        broker.await(positions()
                .store(
                        "on-kafka",
                        new Transfer(1, Map.of(partition.id(), 1L)),
                        new Transfer(2, Map.of(partition.id(), 2L))));

        broker.advance(LONG_AFTER_RETENTION);
        assertThat(partition.startOffset()).isEqualTo(1);

        broker.alterTopic("orders", "relay.topic", "");
        broker.advance(LONG_AFTER_RETENTION);
        assertThat(partition.startOffset()).isEqualTo(3);
    }

    @Test
    void aTransferFlushesItsRecordsAndSurvivesReplayAndASnapshot() {
        Partition partition = createRelayed("retention.ms", "-1");
        broker.produceEach("orders", "a", "b");
        var open = new Transfer(2, Map.of(partition.id(), 2L));
        broker.await(positions().store("on-kafka", new Transfer(1, Map.of(partition.id(), 1L)), open));

        broker.cutPowerLosingAllUnflushed().start();
        broker.restart();

        assertThat(broker.values("orders")).containsExactly("a", "b");
        assertThat(positions().stateOf("on-kafka")).isEqualTo(new RelayPositions.TargetState(1, open));
        assertThat(positions().forwardedOffset(broker.partition("orders", 0))).isEqualTo(1);
    }
}
