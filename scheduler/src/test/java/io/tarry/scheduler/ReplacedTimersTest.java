package io.tarry.scheduler;

import static io.tarry.scheduler.testing.TestScheduler.SEGMENT_BYTES;
import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.scheduler.admin.ListCursor;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerPage;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.scheduler.testing.TestScheduler;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Cleaning frees the bytes of replaced timers, and a rebuild of the indexes brings none of them back. */
class ReplacedTimersTest {
    private static final String KILOBYTE = "x".repeat(1000);
    /** This is long enough for the cleaner to rewrite a mostly dead segment although the disk has room. */
    private static final Duration CLEANING_TIME = Duration.ofMinutes(6);

    @AutoClose
    private final TestScheduler scheduler = TestScheduler.started();

    @Test
    void idThatIsReplacedAgainAndAgainKeepsOneRecordOnTheDisk() {
        debounce("hot", 2000);

        scheduler.runFor(CLEANING_TIME);

        assertThat(logBytes()).isLessThan(2L * SEGMENT_BYTES);
        restartWithoutCaches();
        scheduler.advance(ofDays(2));
        assertThat(scheduler.values("orders")).containsExactly("hot-1999" + KILOBYTE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"cancelled", "released", "cancelled by an operator"})
    void firstTimerOfAChainInAFileThatStaysIsNotRevivedAndPinsNoOthers(String end) {
        scheduler.produce("orders", delayed("first", "30d").withHeader("x-delay-id", "hot"));
        for (int i = 0; i < 200; i++) {
            scheduler.produce("orders", message(KILOBYTE));
        }
        long liveBytes = logBytes();
        for (int round = 0; round < 20; round++) {
            debounce("hot", 50);
            switch (end) {
                case "cancelled" -> cancel("hot");
                case "released" -> scheduler.advance(ofDays(1));
                default -> cancelByHandle();
            }
        }
        scheduler.runFor(CLEANING_TIME.multipliedBy(2));
        List<String> delivered = scheduler.values("orders");

        assertThat(isOnDisk("first")).isTrue();
        assertThat(logBytes()).isLessThan(liveBytes + 2L * SEGMENT_BYTES);
        restartWithoutCaches();
        assertThat(scheduler.stats().pendingByTopic()).isEmpty();
        scheduler.advance(ofDays(31));
        assertThat(scheduler.values("orders")).isEqualTo(delivered).doesNotContain("first");
    }

    @Test
    void cancelsThatFindNothingAreCleanedAway() {
        debounce("hot", 2);
        for (int i = 0; i < 5000; i++) {
            cancel("hot");
        }

        scheduler.runFor(CLEANING_TIME);

        assertThat(logBytes()).isLessThan(SEGMENT_BYTES);
    }

    private void debounce(String id, int times) {
        for (int i = 0; i < times; i++) {
            scheduler.produce("orders", delayed(id + "-" + i + KILOBYTE, "1d").withHeader("x-delay-id", id));
        }
    }

    private void cancel(String id) {
        scheduler.produce("orders", message(null).withHeader("x-delay-cancel", id));
    }

    private void cancelByHandle() {
        TimerAdmin timers = scheduler.admin();
        TimerPage page = scheduler.await(timers.list(TimerSelection.of(OptionalInt.empty()), ListCursor.START, 1));
        assertThat(scheduler.await(timers.cancel(
                        new TimerRef.ByHandle(page.records().get(0).handle()))))
                .isTrue();
    }

    private long logBytes() {
        return scheduler.disk().usedBytesUnder(DATA.resolve("commitlog"));
    }

    private boolean isOnDisk(String text) {
        return scheduler.disk().filesUnder(DATA.resolve("commitlog")).stream()
                .anyMatch(file -> new String(scheduler.disk().contentOf(file), ISO_8859_1).contains(text));
    }

    private void restartWithoutCaches() {
        scheduler.stop();
        scheduler.disk().wipe(DATA.resolve("consumequeue"));
        scheduler.disk().wipe(DATA.resolve("index"));
        scheduler.start();
    }
}
