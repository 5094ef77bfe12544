package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.testing.Damage;
import io.tarry.broker.testing.TestBroker;
import io.tarry.scheduler.DamagedTimer;
import io.tarry.scheduler.TimerAdmin;
import io.tarry.scheduler.TimerPage;
import io.tarry.scheduler.TimerRef;
import io.tarry.scheduler.TimerStats;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.index.Timer;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DamagedTimerTest {
    @AutoClose
    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void scheduleThree() {
        broker.createTopic("orders");
        broker.produce("orders", delayed("before", "59m"));
        broker.produce("orders", delayed("precious", "1h").withKey("order-17").withHeader("x-delay-id", "close-17"));
        broker.produce("orders", delayed("after", "61m"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"precious", "close-17"})
    void damagedRecordIsSetAsideAndTheOthersAreReleased(String damagedText) {
        long dueMs = broker.nowMs() + ofHours(1).toMillis();
        damage(damagedText);

        broker.advance(ofHours(2));

        assertThat(broker.values("orders")).containsExactly("before", "after");
        assertThat(stats().pendingByTopic()).isEmpty();
        assertThat(stats().nextDueMs()).isEmpty();
        assertThat(stats().released()).isEqualTo(2);
        assertThat(stats().setAside()).isEqualTo(1);
        assertThat(setAside()).singleElement().satisfies(damaged -> {
            assertThat(damaged.known().topic())
                    .isEqualTo(broker.partition("orders", 0).topic().number());
            assertThat(damaged.known().dueMs()).isEqualTo(dueMs);
            assertThat(UTF_8.decode(damaged.known().remains()).toString()).contains("order-17");
        });
    }

    @Test
    void recordStaysSetAsideAcrossACrashUntilItIsDropped() {
        damage("precious");
        broker.advance(ofHours(2));
        broker.kill().start().advance(ofDays(400));
        TimerHandle handle = setAside().get(0).handle();

        assertThat(broker.await(timers().release(new TimerRef.ByHandle(handle))))
                .isFalse();
        assertThat(list().records()).isEmpty();
        assertThat(broker.await(timers().dropDamaged(handle))).isTrue();
        assertThat(broker.await(timers().dropDamaged(handle))).isFalse();
        broker.restart();
        assertThat(setAside()).isEmpty();
        assertThat(stats().setAside()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"precious", "close-17"})
    void damagedRecordCanBeCancelledByItsId(String damagedText) {
        damage(damagedText);

        broker.produce("orders", message(null).withHeader("x-delay-cancel", "close-17"));

        assertThat(stats().cancelled()).isEqualTo(1);
        assertThat(stats().pendingByTopic()).containsValue(2L);
        broker.kill().start().advance(ofHours(2));
        assertThat(broker.values("orders")).containsExactly("before", "after");
        assertThat(setAside()).isEmpty();
    }

    @Test
    void damagedRecordCanBeReplaced() {
        damage("precious");

        broker.produce("orders", delayed("again", "1h").withHeader("x-delay-id", "close-17"));

        broker.advance(ofHours(2));
        assertThat(broker.values("orders")).containsExactly("before", "again", "after");
        assertThat(setAside()).isEmpty();
    }

    @Test
    void listingNamesADamagedRecordThatIsNotDueYetAndOnlyThatCanBeDropped() {
        damage("precious");

        TimerPage page = list();

        assertThat(page.records()).hasSize(2);
        assertThat(broker.await(timers().dropDamaged(page.records().get(0).handle())))
                .isFalse();
        assertThat(broker.await(timers().dropDamaged(page.damaged().get(0).handle())))
                .isTrue();
        assertThat(list().damaged()).isEmpty();
        assertThat(stats().pendingByTopic()).containsValue(2L);
    }

    @Test
    void damagedIndexFileIsRebuiltAtTheNextStart() {
        for (int i = 0; i < 5000; i++) {
            broker.produce("orders", delayed("v", "2h"));
        }
        broker.stop();
        Path run = broker.disk().filesUnder(DATA.resolve("index/due")).stream()
                .max(Comparator.comparingInt(file -> broker.disk().contentOf(file).length))
                .orElseThrow();
        broker.disk().flipBit(run, broker.disk().contentOf(run).length - 10, 0);

        broker.start().machine().advance(ofHours(3));
        assertThat(broker.failure().orElseThrow()).hasMessageContaining(run.toString());
        broker.stop();
        broker.start().advance(ofSeconds(1));

        assertThat(broker.values("orders")).hasSize(5003);
    }

    private void damage(String text) {
        broker.stop();
        Damage.flipBitIn(broker.disk(), text);
        broker.start();
    }

    private TimerAdmin timers() {
        return broker.broker().timers();
    }

    private TimerStats stats() {
        return broker.await(timers().stats());
    }

    private TimerPage list() {
        return broker.await(timers().list(OptionalInt.empty(), Timer.point(0, 0), Long.MAX_VALUE, 10));
    }

    private List<DamagedTimer> setAside() {
        return broker.await(timers().listSetAside(Timer.point(0, 0), 10)).damaged();
    }
}
