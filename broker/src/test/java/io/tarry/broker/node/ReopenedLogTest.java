package io.tarry.broker.node;

import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.fetch.FetchQuery;
import io.tarry.broker.fetch.FetchResult;
import io.tarry.broker.fetch.ReadRouting;
import io.tarry.broker.testing.Fetched;
import io.tarry.broker.testing.TestBroker;
import io.tarry.scheduler.admin.TimerStats;
import io.tarry.store.memory.StateBudget;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.ConsumeQueues;
import io.tarry.store.queue.QueuePin;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a node keeps when it closes its log and opens it again. */
class ReopenedLogTest {
    @AutoClose
    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void createTopic() {
        broker.createTopic("orders");
    }

    @Test
    void parkedFetchIsAnsweredBeforeTheLogCloses() {
        CompletableFuture<Fetched> parked = broker.poll("orders", 0, 0, Duration.ofHours(1));
        broker.settle();
        assertThat(parked).isNotDone();

        broker.reopenLog();

        assertThat(parked).isCompleted();
        assertThat(parked.join().values()).isEmpty();
    }

    @Test
    void fetchSessionGoesOnInTheNewLogWithoutNamingItsPartitionsAgain() {
        var position = new FetchQuery.Position(new FetchQuery.Key(Uuid.ZERO_UUID, "orders", 0), 0, 1000, -1, -1);
        FetchResult opening = broker.await(broker.fetch(query(0, 0, List.of(position))));
        opening.lease().close();

        broker.reopenLog();
        broker.produceEach("orders", "after");

        FetchResult next = broker.await(broker.fetch(query(opening.sessionId(), 1, List.of())));
        assertThat(next.sessionId()).isEqualTo(opening.sessionId()).isNotZero();
        assertThat(Fetched.take(next).values()).containsExactly("after");
    }

    private static FetchQuery query(int sessionId, int epoch, List<FetchQuery.Position> positions) {
        return new FetchQuery(
                sessionId, epoch, false, true, false, ReadRouting.LEADER_ONLY, 0, 1, 1000, positions, List.of());
    }

    @Test
    void countersGoOnAndTheBudgetCountsTheStateOnce() {
        broker.produce(
                "orders",
                message("soon").withHeader("x-delay", "1s"),
                message("never").withHeader("x-delay", "1h").withHeader("x-delay-id", "a"));
        broker.produce("orders", message("").withHeader("x-delay-cancel", "a"));
        broker.advance(Duration.ofSeconds(1));
        broker.await(broker.broker().timers().stats());
        long topicBytes = broker.node().stateBudget().usedBytes(StateBudget.Kind.TOPICS);

        broker.reopenLog();

        TimerStats stats = broker.await(broker.broker().timers().stats());
        assertThat(stats.released()).isOne();
        assertThat(stats.cancelled()).isOne();
        assertThat(broker.node().stateBudget().usedBytes(StateBudget.Kind.TOPICS))
                .isPositive()
                .isEqualTo(topicBytes);
    }

    @Test
    void readerThatOutstaysTheLogKeepsItsFilesMappedAndLaterOnesAreRefused() {
        broker.produceEach("orders", "first");
        ConsumeQueues queues = broker.broker().storeReader().queues();
        ConsumeQueue queue = queues.find(broker.partition("orders", 0).topic().number(), 0);

        try (QueuePin pin = queues.pin()) {
            broker.broker().close();

            assertThat(broker.disk().filesInUse()).isNotEmpty();
            assertThat(queue.lastOffset(0)).isZero();
            assertThatThrownBy(queues::pin).isInstanceOf(NotLeaderOrFollowerException.class);
        }
        assertThat(broker.disk().filesInUse()).isEmpty();
    }
}
