package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.testing.TestBroker;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What each flush mode promises, and what happens when the disk is slow or fails. */
class DurabilityTest {
    @AutoClose
    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void createTopics() {
        broker.createTopic("lazy");
        broker.createTopic("safe", TestBroker.FLUSHED);
    }

    @Test
    void acknowledgedRecordSurvivesAKill() {
        broker.produceEach("lazy", "a", "b");

        broker.kill().start();

        assertThat(broker.values("lazy")).containsExactly("a", "b");
    }

    @Test
    void powerCutCostsAnOrdinaryTopicNoMoreThanTheFlushInterval() {
        broker.produceEach("lazy", "old");
        broker.advance(Duration.ofMillis(500));
        broker.produceEach("lazy", "new");

        broker.cutPowerLosingAllUnflushed().start();

        assertThat(broker.values("lazy")).containsExactly("old");
    }

    @Test
    void flushedWriteSurvivesAPowerCutWithAllThatCameBeforeIt() {
        broker.produceEach("lazy", "before");
        broker.produce("safe", message("now"), delayed("later", "1s"));

        broker.cutPowerLosingAllUnflushed().start();
        broker.advance(Duration.ofSeconds(1));

        assertThat(broker.values("lazy")).containsExactly("before");
        assertThat(broker.values("safe")).containsExactly("now", "later");
    }
}
