package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.testing.Fetched;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicAdmin;
import io.tarry.store.testing.Received;
import io.tarry.store.testing.TestBatch;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ScheduleTopicTest {
    private static final String NAME = "SCHEDULE_TOPIC_XXXX";
    private static final int FREE_FORM = 18;

    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void createTopic() {
        broker.createTopic("orders", 2, Map.of());
    }

    @AfterEach
    void close() {
        broker.close();
    }

    @Test
    void eachLevelHasAPartitionThatShowsWhereAndWhenItsRecordsGo() {
        long nowMs = broker.nowMs();
        CompletableFuture<Fetched> waiting = broker.poll(NAME, 2, 0, Duration.ofMinutes(1));

        broker.produce(
                "orders",
                1,
                TestBatch.batch(
                        message("third")
                                .withKey("k")
                                .withTimestamp(5)
                                .withHeader("h", "v")
                                .withHeader("x-delay-level", "3"),
                        delayed("free", "1h").withHeader("x-delay-id", "a")));

        assertThat(broker.await(waiting).records())
                .containsExactly(new Received(
                        0,
                        nowMs,
                        "k",
                        "third",
                        List.of(
                                "h=v",
                                "x-delayed-until=" + (nowMs + 10_000),
                                "x-delayed-timestamp=5",
                                "REAL_TOPIC=orders",
                                "REAL_QID=1")));
        broker.restart();
        assertThat(broker.records(NAME, FREE_FORM))
                .extracting(record -> record.header("x-delayed-id"))
                .containsExactly("a");
        assertThat(broker.broker()
                        .offsets()
                        .firstAtOrAfter(broker.partition(NAME, 2), nowMs)
                        .offset())
                .isZero();
    }

    @Test
    void readerGetsPastWhatCleaningHasTaken() {
        broker.produce("orders", delayed("pending", "30d"));
        IntStream.range(0, 300).forEach(i -> broker.produce("orders", delayed("x".repeat(1000), "1s")));
        broker.produce("orders", message("x").withHeader("x-delay-level", "1"));

        broker.runFor(Duration.ofDays(8));

        assertThat(broker.records(NAME, FREE_FORM)).extracting(Received::value).containsExactly("pending");
        assertThat(broker.fetch(NAME, FREE_FORM, 1).nextOffset()).isEqualTo(301);
        assertThat(broker.fetch(NAME, 0, 0).nextOffset()).isEqualTo(1);
    }

    @Test
    void shorterTableOfLevelsKeepsThePartitionsInUse() {
        broker.produce("orders", delayed("v", "1h"));

        broker.set("delay.levels", "1s 2s").restart();

        assertThat(broker.records(NAME, FREE_FORM)).hasSize(1);
    }

    @Test
    void itIsInNoListAndCannotBeChanged() {
        TopicAdmin admin = broker.broker().topicAdmin();

        assertThat(broker.broker().topics().all()).extracting(Topic::name).containsExactly("orders");
        assertThat(List.<Runnable>of(
                        () -> broker.produce(NAME, message("v")),
                        () -> broker.deleteTopic(NAME),
                        () -> broker.await(admin.grow(NAME, 100, null, /* validateOnly= */ false)),
                        () -> broker.await(admin.partitions().deleteBefore(broker.partition(NAME, 0), 0))))
                .allSatisfy(change -> assertThatThrownBy(change::run).hasMessageContaining("can only be read"));
    }
}
