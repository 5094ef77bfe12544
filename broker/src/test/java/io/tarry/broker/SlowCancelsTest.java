package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.testing.TestBroker;
import io.tarry.scheduler.TimerStats;
import io.tarry.store.testing.Message;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The thread that looks ids up stands still in these tests, as it does while it waits for a cold disk. */
class SlowCancelsTest {
    @AutoClose
    private final TestBroker broker = new TestBroker(1, 4 << 20);

    @BeforeEach
    void start() {
        broker.machine().setHeapBytes(64 << 20);
        broker.start().createTopic("orders");
        broker.produce("orders", named("kept", "1s"), named("cancelled", "1s"), named("replaced", "1s"));
        broker.runner().pause("id-resolver");
    }

    @Test
    void timersAreReleasedOnTimeAndCancelsStillHold() {
        broker.produce("orders", cancels(500));
        broker.produce(
                "orders",
                cancel("cancelled"),
                delayed("replacement", "2s").withHeader("x-delay-id", "replaced"),
                delayed("newcomer", "1s"));

        broker.advance(ofSeconds(1));
        assertThat(broker.values("orders")).containsExactly("kept", "newcomer");
        broker.advance(ofSeconds(1));
        assertThat(broker.values("orders")).containsExactly("kept", "newcomer", "replacement");

        broker.runner().resumeAll();
        TimerStats stats = broker.await(broker.broker().timers().stats());
        assertThat(stats.pendingByTopic()).isEmpty();
        assertThat(List.of(stats.released(), stats.cancelled(), stats.replaced(), stats.missedCancels()))
                .containsExactly(3L, 1L, 1L, 500L);
    }

    @Test
    void cancelsBeyondTheBacklogWaitWhileOtherWritesAndReleasesPass() {
        List<CompletableFuture<TestBroker.Ack>> burst = Stream.generate(() -> broker.send("orders", cancels(1000)))
                .limit(20)
                .toList();
        broker.produceEach("orders", "plain");
        broker.advance(ofSeconds(1));

        assertThat(broker.values("orders")).containsExactly("plain", "kept", "cancelled", "replaced");
        assertThat(burst.get(0)).isCompleted();
        assertThat(burst.get(19)).isNotDone();
        assertThat(broker.await(broker.broker().timers().quickStats()).released())
                .isEqualTo(3);

        broker.runner().resumeAll();
        broker.settle();
        assertThat(burst).allSatisfy(answer -> assertThat(answer).isCompleted());
    }

    @Test
    void crashBeforeACancelIsResolvedDoesNotReviveItsTimer() {
        broker.produce("orders", cancel("cancelled"));
        broker.advance(ofSeconds(1));

        broker.kill().start().advance(ofSeconds(1));

        assertThat(broker.values("orders")).containsExactly("kept", "replaced");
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
