package io.tarry.broker.clean;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.scheduler.TimerAdmin;
import io.tarry.scheduler.TimerPage;
import io.tarry.scheduler.TimerRef;
import io.tarry.scheduler.index.Timer;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplacedTimersTest extends CleaningFixture {
    @BeforeEach
    void start() {
        broker.start().createTopic("orders", Map.of("retention.ms", "-1"));
    }

    @Test
    void idThatIsReplacedAgainAndAgainKeepsOneRecordOnTheDisk() {
        debounce("hot", 2000);

        broker.runFor(PATIENCE);

        assertThat(usedBytes("commitlog")).isLessThan(2L * SEGMENT_BYTES);
        restartWithoutCaches();
        broker.advance(ofDays(2));
        assertThat(broker.values("orders")).containsExactly("hot-1999" + KILOBYTE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"cancelled", "released", "cancelled by an operator"})
    void firstTimerOfAChainInAFileThatStaysIsNotRevivedAndPinsNoOthers(String end) {
        broker.produce("orders", delayed("first", "30d").withHeader("x-delay-id", "hot"));
        fill("orders", 200);
        long liveBytes = usedBytes("commitlog");
        for (int round = 0; round < 20; round++) {
            debounce("hot", 50);
            switch (end) {
                case "cancelled" -> cancel("hot");
                case "released" -> broker.advance(ofDays(1));
                default -> cancelByHandle();
            }
        }
        broker.runFor(PATIENCE.multipliedBy(2));
        List<String> delivered = broker.values("orders");

        assertThat(isOnDisk("first")).isTrue();
        assertThat(usedBytes("commitlog")).isLessThan(liveBytes + 2L * SEGMENT_BYTES);
        restartWithoutCaches();
        assertThat(broker.await(broker.broker().timers().stats()).pendingByTopic())
                .isEmpty();
        broker.advance(ofDays(31));
        assertThat(broker.values("orders")).isEqualTo(delivered).doesNotContain("first");
    }

    @Test
    void cancelsThatFindNothingAreCleanedAway() {
        debounce("hot", 2);
        for (int i = 0; i < 5000; i++) {
            cancel("hot");
        }

        broker.runFor(PATIENCE);

        assertThat(usedBytes("commitlog")).isLessThan(SEGMENT_BYTES);
    }

    private void debounce(String id, int times) {
        for (int i = 0; i < times; i++) {
            broker.produce("orders", delayed(id + "-" + i + KILOBYTE, "1d").withHeader("x-delay-id", id));
        }
    }

    private void cancel(String id) {
        broker.produce("orders", message(null).withHeader("x-delay-cancel", id));
    }

    private void cancelByHandle() {
        TimerAdmin timers = broker.broker().timers();
        TimerPage page = broker.await(timers.list(OptionalInt.empty(), Timer.point(0, 0), Long.MAX_VALUE, 1));
        assertThat(broker.await(timers.cancel(
                        new TimerRef.ByHandle(page.records().get(0).handle()))))
                .isTrue();
    }
}
