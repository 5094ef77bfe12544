package io.tarry.scheduler;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.scheduler.admin.DamagedTimer;
import io.tarry.scheduler.admin.ListCursor;
import io.tarry.scheduler.admin.TimerPage;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.testing.TestScheduler;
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
    private final TestScheduler scheduler = TestScheduler.started();

    @BeforeEach
    void scheduleThree() {
        scheduler.produce("orders", delayed("before", "59m"));
        scheduler.produce(
                "orders", delayed("precious", "1h").withKey("order-17").withHeader("x-delay-id", "close-17"));
        scheduler.produce("orders", delayed("after", "61m"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"precious", "close-17"})
    void damagedRecordIsSetAsideAndTheOthersAreReleased(String damagedText) {
        long dueMs = scheduler.nowMs() + ofHours(1).toMillis();
        damage(damagedText);

        scheduler.advance(ofHours(2));

        assertThat(scheduler.values("orders")).containsExactly("before", "after");
        assertThat(scheduler.stats().pendingByTopic()).isEmpty();
        assertThat(scheduler.stats().nextDueMs()).isEmpty();
        assertThat(scheduler.stats().released()).isEqualTo(2);
        assertThat(scheduler.stats().setAside()).isEqualTo(1);
        assertThat(setAside()).singleElement().satisfies(damaged -> {
            assertThat(damaged.known().topic()).isEqualTo(scheduler.topicNumber("orders"));
            assertThat(damaged.known().dueMs()).isEqualTo(dueMs);
            assertThat(UTF_8.decode(damaged.known().remains()).toString()).contains("order-17");
        });
    }

    @Test
    void recordStaysSetAsideAcrossACrashUntilItIsDropped() {
        damage("precious");
        scheduler.advance(ofHours(2));
        scheduler.kill().start().advance(ofDays(400));
        TimerHandle handle = setAside().get(0).handle();

        assertThat(scheduler.await(scheduler.admin().release(new TimerRef.ByHandle(handle))))
                .isFalse();
        assertThat(list().records()).isEmpty();
        assertThat(scheduler.await(scheduler.admin().dropDamaged(handle))).isTrue();
        assertThat(scheduler.await(scheduler.admin().dropDamaged(handle))).isFalse();
        scheduler.restart();
        assertThat(setAside()).isEmpty();
        assertThat(scheduler.stats().setAside()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"precious", "close-17"})
    void damagedRecordCanBeCancelledByItsId(String damagedText) {
        damage(damagedText);

        scheduler.produce("orders", message(null).withHeader("x-delay-cancel", "close-17"));

        assertThat(scheduler.stats().cancelled()).isEqualTo(1);
        assertThat(scheduler.stats().pendingByTopic()).containsValue(2L);
        scheduler.kill().start().advance(ofHours(2));
        assertThat(scheduler.values("orders")).containsExactly("before", "after");
        assertThat(setAside()).isEmpty();
    }

    @Test
    void damagedRecordCanBeReplaced() {
        damage("precious");

        scheduler.produce("orders", delayed("again", "1h").withHeader("x-delay-id", "close-17"));

        scheduler.advance(ofHours(2));
        assertThat(scheduler.values("orders")).containsExactly("before", "again", "after");
        assertThat(setAside()).isEmpty();
    }

    @Test
    void listingNamesADamagedRecordThatIsNotDueYetAndOnlyThatCanBeDropped() {
        damage("precious");

        TimerPage page = list();

        assertThat(page.records()).hasSize(2);
        assertThat(scheduler.await(
                        scheduler.admin().dropDamaged(page.records().get(0).handle())))
                .isFalse();
        assertThat(scheduler.await(
                        scheduler.admin().dropDamaged(page.damaged().get(0).handle())))
                .isTrue();
        assertThat(list().damaged()).isEmpty();
        assertThat(scheduler.stats().pendingByTopic()).containsValue(2L);
    }

    @Test
    void damagedIndexFileIsRebuiltAtTheNextStart() {
        for (int i = 0; i < 5000; i++) {
            scheduler.produce("orders", delayed("v", "2h"));
        }
        scheduler.stop();
        Path run = scheduler.disk().filesUnder(DATA.resolve("index/due")).stream()
                .max(Comparator.comparingInt(file -> scheduler.disk().contentOf(file).length))
                .orElseThrow();
        scheduler.disk().flipBit(run, scheduler.disk().contentOf(run).length - 10, 0);

        scheduler.start().machine().advance(ofHours(3));
        assertThat(scheduler.failure().orElseThrow()).hasMessageContaining(run.toString());
        scheduler.stop();
        scheduler.start().advance(ofSeconds(1));

        assertThat(scheduler.values("orders")).hasSize(5003);
    }

    private void damage(String text) {
        scheduler.stop();
        List<Path> segments = scheduler.disk().filesUnder(DATA.resolve("commitlog")).stream()
                .filter(file -> indexOf(file, text) >= 0)
                .toList();
        assertThat(segments).as("segments that hold '%s'", text).hasSize(1);
        scheduler.disk().flipBit(segments.get(0), indexOf(segments.get(0), text), 0);
        scheduler.start();
    }

    private int indexOf(Path file, String text) {
        return new String(scheduler.disk().contentOf(file), ISO_8859_1).indexOf(text);
    }

    private TimerPage list() {
        return scheduler.await(scheduler.admin().list(TimerSelection.of(OptionalInt.empty()), ListCursor.START, 10));
    }

    private List<DamagedTimer> setAside() {
        return scheduler
                .await(scheduler.admin().listSetAside(ListCursor.START, 10))
                .damaged();
    }
}
