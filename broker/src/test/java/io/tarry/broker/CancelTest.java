package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.config.ConfigurableResources;
import io.tarry.broker.produce.AppendCommand;
import io.tarry.broker.testing.TestBroker;
import io.tarry.scheduler.admin.TimerStats;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.SimulatedMachine;
import io.tarry.store.testing.TestBatch;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CancelTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void createTopic() {
        broker.createTopic("t", 2, Map.of());
    }

    @AfterEach
    void close() {
        broker.close();
    }

    private static Message named(String value, String delay, String id) {
        return delayed(value, delay).withHeader("x-delay-id", id);
    }

    private static Message cancel(String id) {
        return message(null).withHeader("x-delay-cancel", id);
    }

    private TimerStats stats() {
        return broker.await(broker.broker().timers().stats());
    }

    private void setPaused(boolean paused) {
        ConfigurableResources settings = broker.broker().configurables().get(0);
        broker.await(
                settings.alter("", before -> Map.of("delay.release.paused", "" + paused), /* validateOnly= */ false));
    }

    @Test
    void producerGetsNoOffsetForACancel() {
        assertThat(broker.produce("t", 1, TestBatch.batch(cancel("a")))).isEqualTo(AppendCommand.DELAYED);
    }

    @Test
    void recordThatNeedNotWaitGetsItsOffsetAndStillReplaces() {
        broker.produce("t", named("old", "1h", "a"));
        TestBatch now = TestBatch.batch(named("now", "0", "a")).from(broker.newProducerId(), 0, 0);

        assertThat(broker.produce("t", now)).isZero();
        broker.produce("t", named("next", "1h", "a"));
        broker.kill().start();
        assertThat(broker.produce("t", now)).as("the retry").isZero();
        broker.advance(HOUR);

        assertThat(broker.values("t")).containsExactly("now", "next");
    }

    @Test
    void cancelledRecordsBytesGoLongBeforeItsDueTimeAndItNeverComesBack() {
        broker.alterTopic("t", "delay.history.ms", "0");
        for (int i = 0; i < 1500; i++) {
            broker.produce("t", named(i + "x".repeat(500), "365d", "id" + i));
        }
        for (int i = 1; i < 1500; i++) {
            broker.produce("t", cancel("id" + i));
        }

        broker.runFor(Duration.ofMinutes(20));

        assertThat(broker.disk().usedBytesUnder(SimulatedMachine.DATA.resolve("commitlog")))
                .isLessThan(80_000);
        assertThat(broker.disk().usedBytesUnder(SimulatedMachine.DATA.resolve("index")))
                .isLessThan(20_000);
        broker.stop();
        broker.disk().wipe(SimulatedMachine.DATA.resolve("checkpoint"));
        broker.start().advance(Duration.ofDays(365));
        assertThat(broker.values("t")).singleElement().asString().startsWith("0x");
    }

    @Test
    void cancelStaysInTheLogForAsLongAsItsRecordDoes() {
        broker.createTopic("ballast", Map.of("retention.ms", "-1"));
        broker.produce("t", named("cancelled", "30d", "a"));
        IntStream.range(0, 130).forEach(i -> broker.produceEach("ballast", "x".repeat(1000)));
        broker.produce("t", cancel("a"));
        broker.createTopic("gone");
        IntStream.range(0, 300).forEach(i -> broker.produceEach("gone", "x".repeat(1000)));
        broker.deleteTopic("gone");
        broker.runFor(Duration.ofMinutes(10));

        broker.stop();
        broker.disk().wipe(SimulatedMachine.DATA.resolve("checkpoint"));
        broker.start().advance(Duration.ofDays(30));

        assertThat(broker.values("t")).isEmpty();
    }

    @Test
    void cancelIsAcceptedOnAFullDiskAndNeedsNoKeyOnACompactedTopic() {
        broker.createTopic("table", Map.of("cleanup.policy", "compact"));
        broker.produce("table", named("v", "1h", "a").withKey("k"));
        broker.disk().leaveFree(0);
        broker.runFor(Duration.ofSeconds(10));
        assertThatThrownBy(() -> broker.produce("t", message("v"))).isInstanceOf(KafkaStorageException.class);

        broker.produce("table", cancel("a"));

        assertThat(stats().pendingByTopic()).isEmpty();
    }

    @Test
    void defaultDelayIsForRecordsThatSetNoTime() {
        broker.createTopic("slow", Map.of("delay.default.ms", "60000"));
        broker.produce(
                "slow",
                message("default"),
                delayed("own", "1s"),
                delayed("now", "0"),
                message("dropped").withHeader("x-delay-id", "a"),
                cancel("a"));

        broker.advance(Duration.ofMillis(59_999));
        assertThat(broker.values("slow")).containsExactly("now", "own");

        broker.advance(Duration.ofMillis(1));
        assertThat(broker.values("slow")).containsExactly("now", "own", "default");
    }

    @Test
    void pauseOutlastsARestartAndOneGivenAtTheStartOverrulesAStoredResume() {
        broker.produce("t", delayed("first", "1s"));
        setPaused(true);
        broker.restartAfter(HOUR);
        assertThat(broker.values("t")).isEmpty();
        assertThat(stats().nextDueMs().orElseThrow()).isLessThan(broker.nowMs());

        setPaused(false);
        broker.produce("t", delayed("second", "1s"));
        broker.set("delay.release.paused", true).restartAfter(HOUR);
        assertThat(broker.values("t")).containsExactly("first");

        setPaused(false);
        assertThat(broker.values("t")).containsExactly("first", "second");
    }
}
