package io.tarry.broker;

import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.fetch.FetchResult;
import io.tarry.broker.fetch.OffsetLookup;
import io.tarry.broker.testing.Fetched;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.topic.Partition;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Finding records by offset, time and epoch, and waiting for them. */
class FetchTest {
    /** Enough batches for a queue to fill its small chunks and several large ones. */
    private static final int BATCHES = 3_500;

    @AutoClose
    private final TestBroker broker = TestBroker.started();

    @Test
    void everyOffsetAndTimeOfInterleavedPartitionsIsFoundBeforeAndAfterAKill() {
        var random = new Random(1);
        broker.createTopic("orders", 2, Map.of());
        var timestamps = new ArrayList<Long>();
        for (int i = 0; i < BATCHES; i++) {
            var messages = new ArrayList<Message>();
            for (int left = 1 + random.nextInt(3); left > 0; left--) {
                long timestamp = 1_000_000L + i * 10L + random.nextInt(200);
                messages.add(message("at " + timestamps.size()).withTimestamp(timestamp));
                timestamps.add(timestamp);
            }
            broker.produce("orders", 0, batch(messages));
            broker.produce("orders", 1, batch(message("other")));
            if (i == BATCHES / 2) {
                broker.restart();
            }
        }

        assertLookupsAgreeWith(timestamps, random);
        broker.kill().start();
        assertLookupsAgreeWith(timestamps, random);
    }

    private void assertLookupsAgreeWith(List<Long> timestamps, Random random) {
        assertThat(broker.values("orders"))
                .isEqualTo(IntStream.range(0, timestamps.size())
                        .mapToObj(i -> "at " + i)
                        .toList());
        for (int i = 0; i < 100; i++) {
            int offset = random.nextInt(timestamps.size());
            assertThat(Received.decode(
                            broker.fetch("orders", 0, offset).batches().get(0)))
                    .extracting(Received::value)
                    .contains("at " + offset);
        }
        Partition partition = broker.partition("orders", 0);
        OffsetLookup offsets = broker.broker().offsets();
        long latest = Collections.max(timestamps);
        for (long time = 999_999; time < latest + 50; time += 37) {
            long wanted = time;
            int expected = IntStream.range(0, timestamps.size())
                    .filter(i -> timestamps.get(i) >= wanted)
                    .findFirst()
                    .orElse(-1);
            assertThat(offsets.firstAtOrAfter(partition, time).offset())
                    .as("offset for time %d", time)
                    .isEqualTo(expected);
        }
        assertThat(offsets.latestByTimestamp(partition).offset()).isEqualTo(timestamps.indexOf(latest));
    }

    @Test
    void epochEndsWhereItsSurvivingRecordsDo() {
        broker.createTopic("orders");
        broker.produceEach("orders", "a", "b");
        broker.advance(ofSeconds(1));
        broker.produceEach("orders", "lost");
        broker.cutPowerLosingAllUnflushed().start().restart();
        broker.produceEach("orders", "c", "d");

        assertThat(IntStream.rangeClosed(0, 3)
                        .mapToLong(epoch -> broker.broker()
                                .offsets()
                                .endOfEpoch(broker.partition("orders", 0), epoch)
                                .endOffset()))
                .containsExactly(2L, 2L, 4L, -1L);
    }

    @Test
    void waitingFetchIsWokenByAnAppendToItsOwnPartition() {
        broker.createTopic("orders", 2, Map.of());
        var fetch = broker.poll("orders", 0, 0, ofMinutes(1));

        broker.produce("orders", 1, batch(message("other")));
        assertThat(fetch).isNotDone();
        broker.produceEach("orders", "own");

        assertThat(broker.await(fetch).values()).containsExactly("own");
    }

    @Test
    void waitEndsEmptyAtItsDeadlineWhateverTheWallClockDoes() {
        broker.createTopic("orders");
        var fetch = broker.poll("orders", 0, 0, ofMillis(500));
        broker.clock().stepWall(ofHours(1));

        broker.advance(ofMillis(499));
        assertThat(fetch).isNotDone();
        broker.advance(ofMillis(1));

        assertThat(broker.await(fetch)).isEqualTo(new Fetched(Errors.NONE, 0, 0, 0, List.of(), List.of()));
    }

    @Test
    void deletingATopicFailsItsWaitingFetchesAndQueuedProducesButNotAnAnswerBeingSent() {
        broker.createTopic("orders");
        broker.produceEach("orders", "a");
        FetchResult beingSent = broker.await(broker.hold("orders", 0, 0, Duration.ZERO));
        var waiting = broker.poll("orders", 0, 1, ofMinutes(1));

        var deletion = broker.broker().topicAdmin().delete("orders");
        var late = broker.send("orders", message("late"));
        broker.await(deletion);
        broker.runFor(ofMinutes(10));

        assertThat(broker.await(waiting).error()).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertThatThrownBy(() -> broker.await(late)).isInstanceOf(UnknownTopicOrPartitionException.class);
        assertThat(Fetched.take(beingSent).values()).containsExactly("a");
    }
}
