package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.testing.TestBroker;
import io.tarry.store.testing.Message;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Producers of cancels must wait while the thread that resolves cancels is blocked, as it can be on a slow disk. */
class CancelBacklogTest {
    @AutoClose
    private final TestBroker broker = new TestBroker(1, 4 << 20);

    @BeforeEach
    void start() {
        broker.machine().setHeapBytes(64 << 20);
        broker.start().createTopic("orders");
        broker.produce("orders", named("a", "1s"), named("b", "1s"), named("c", "1s"));
        broker.runner().pause("id-resolver");
    }

    @Test
    void cancelsBeyondTheBacklogWaitWhileOtherWritesAndReleasesPass() {
        List<CompletableFuture<TestBroker.Ack>> burst = Stream.generate(() -> broker.send("orders", cancels(1000)))
                .limit(20)
                .toList();
        broker.produceEach("orders", "plain");
        broker.advance(ofSeconds(1));

        assertThat(broker.values("orders")).containsExactly("plain", "a", "b", "c");
        assertThat(burst.get(0)).isCompleted();
        assertThat(burst.get(19)).isNotDone();
        assertThat(broker.await(broker.broker().timers().quickStats()).released())
                .isEqualTo(3);

        broker.runner().resumeAll();
        broker.settle();
        assertThat(burst).allSatisfy(answer -> assertThat(answer).isCompleted());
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
