package io.tarry.scheduler;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.scheduler.admin.TimerStats;
import io.tarry.scheduler.testing.TestScheduler;
import io.tarry.store.testing.Message;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The resolver's thread is stopped in these tests, as if it were waiting for a slow disk. */
class SlowCancelsTest {
    @AutoClose
    private final TestScheduler scheduler = new TestScheduler(4 << 20);

    @BeforeEach
    void start() {
        scheduler.machine().setHeapBytes(64 << 20);
        scheduler.start();
        scheduler.produce("orders", named("kept", "1s"), named("cancelled", "1s"), named("replaced", "1s"));
        scheduler.runner().pause("id-resolver");
    }

    @Test
    void timersAreReleasedOnTimeAndCancelsStillHold() {
        scheduler.produce("orders", cancels(500));
        scheduler.produce(
                "orders",
                cancel("cancelled"),
                delayed("replacement", "2s").withHeader("x-delay-id", "replaced"),
                delayed("newcomer", "1s"));

        scheduler.advance(ofSeconds(1));
        assertThat(scheduler.values("orders")).containsExactly("kept", "newcomer");
        scheduler.advance(ofSeconds(1));
        assertThat(scheduler.values("orders")).containsExactly("kept", "newcomer", "replacement");

        scheduler.runner().resumeAll();
        TimerStats stats = scheduler.stats();
        assertThat(stats.pendingByTopic()).isEmpty();
        assertThat(List.of(stats.released(), stats.cancelled(), stats.replaced(), stats.missedCancels()))
                .containsExactly(3L, 1L, 1L, 500L);
    }

    @Test
    void crashBeforeACancelIsResolvedDoesNotReviveItsTimer() {
        scheduler.produce("orders", cancel("cancelled"));
        scheduler.advance(ofSeconds(1));

        scheduler.kill().start().advance(ofSeconds(1));

        assertThat(scheduler.values("orders")).containsExactly("kept", "replaced");
    }

    private static Message named(String id, String delay) {
        return delayed(id, delay).withHeader("x-delay-id", id);
    }

    private static Message cancel(String id) {
        return message(null).withHeader("x-delay-cancel", id);
    }

    private static Message[] cancels(int count) {
        return IntStream.range(0, count).mapToObj(i -> cancel("other-" + i)).toArray(Message[]::new);
    }
}
