package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.TestBatch.batch;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.tarry.broker.produce.AppendCommand;
import io.tarry.broker.produce.RecordsRefusedException;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.record.Batch;
import io.tarry.store.testing.ManualClock;
import io.tarry.store.testing.Message;
import java.util.Map;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Delayed records as producers and consumers see them, and under the settings of topics and of the broker. */
class DelayedDeliveryTest {
    private static final long START_MS = ManualClock.START_MS;

    @AutoClose
    private final TestBroker broker = TestBroker.started();

    @BeforeEach
    void createTopic() {
        broker.createTopic("orders");
    }

    @Test
    void producerGetsNoOffsetForARecordThatMustWaitEvenAMillisecond() {
        assertThat(broker.produce("orders", delayed("a", "1"))).isEqualTo(AppendCommand.DELAYED);
    }

    @Test
    void waitingFetchIsAnsweredByTheFirstRelease() {
        broker.produce("orders", delayed("a", "5ms"), delayed("b", "6ms"));
        var fetch = broker.poll("orders", 0, 0, ofMinutes(1));

        broker.runFor(ofSeconds(1));

        assertThat(broker.await(fetch).values()).containsExactly("a");
    }

    @ParameterizedTest
    @EnumSource
    void mixedBatchHoldsUpNothingAndKeepsItsCodec(CompressionType codec) {
        String padding = ".".repeat(500);
        long answer = broker.produce(
                "orders",
                batch(message("a" + padding), delayed("held" + padding, "1s"), delayed("b", "0"))
                        .compressed(codec));
        assertThat(answer).isEqualTo(AppendCommand.DELAYED);
        assertThat(broker.produce("orders", message("c"))).isEqualTo(2);

        broker.advance(ofSeconds(1));

        assertThat(broker.values("orders")).containsExactly("a" + padding, "b", "c", "held" + padding);
        assertThat(broker.fetch("orders", 0, 0).batches())
                .extracting(bytes -> Batch.codec(bytes, 0))
                .containsExactly(codec, CompressionType.NONE, codec);
    }

    @Test
    void instantInThePastGetsItsOffsetAtOnce() {
        long offset = broker.produce("orders", message("a").withHeader("x-deliver-at", "" + (START_MS - 5)));

        assertThat(offset).isZero();
        assertThat(broker.records("orders").get(0).header("x-delayed-until")).isEqualTo("" + (START_MS - 5));
    }

    @Test
    void oneBadHeaderRefusesItsWholeBatchAndIsNamedByItsIndex() {
        RecordsRefusedException refusal = catchThrowableOfType(
                RecordsRefusedException.class,
                () -> broker.produce("orders", message("a"), delayed("b", "1s"), delayed("c", "soon")));

        assertThat(refusal.error()).isEqualTo(Errors.INVALID_RECORD);
        assertThat(refusal.recordErrors())
                .extracting(RecordsRefusedException.RecordError::index)
                .containsExactly(2);
        assertThat(broker.node().produceCounters().refusedBatches()).isOne();
        broker.advance(ofSeconds(1));
        assertThat(broker.values("orders")).isEmpty();
    }

    @Test
    void topicThatDisablesDelaysPassesTheHeadersOn() {
        broker.createTopic("mirror", Map.of("delay.enable", "false"));

        broker.produce("mirror", delayed("a", "1h").withHeader("x-delay-typo", "1"));

        assertThat(broker.records("mirror").get(0).headers()).containsExactly("x-delay=1h", "x-delay-typo=1");
    }

    @Test
    void recordOfTheLargestSizeIsDeliveredAlthoughReleaseAddsHeaders() {
        Message largest = delayed("x".repeat(10_000), "1s");
        broker.createTopic(
                "tight",
                Map.of("max.message.bytes", "" + batch(largest).encode().remaining()));
        broker.produce("tight", largest);
        broker.produce("tight", delayed("small", "1s"));

        broker.advance(ofSeconds(1));

        assertThat(broker.values("tight")).containsExactly(largest.value(), "small");
    }

    @Test
    void largestRecordThatASegmentAcceptsIsDelivered() {
        int bytes = TestBroker.SEGMENT_BYTES;
        for (; ; bytes--) {
            var answer = broker.send("orders", delayed("x".repeat(bytes), "1s"));
            broker.settle();
            if (!answer.isCompletedExceptionally()) {
                break;
            }
        }

        broker.advance(ofSeconds(1));

        assertThat(broker.values("orders")).singleElement().asString().hasSize(bytes);
    }

    @Test
    void recordsThatFallDueTogetherAreBatchedWithinTheTopicsLimit() {
        broker.createTopic("tight", Map.of("max.message.bytes", "10000"));
        for (int i = 0; i < 60; i++) {
            broker.produce("tight", delayed("x".repeat(3_000), "1s"));
        }

        broker.advance(ofSeconds(1));

        assertThat(broker.values("tight")).hasSize(60);
        assertThat(broker.fetch("tight", 0, 0).batches())
                .hasSizeLessThan(30)
                .allSatisfy(bytes -> assertThat(bytes.remaining()).isLessThanOrEqualTo(10_000));
    }

    @Test
    void delayLongerThanTheRetentionIsDelivered() {
        broker.createTopic("brief", Map.of("retention.ms", "" + ofHours(2).toMillis()));
        broker.produce("brief", delayed("a", "6h"));

        broker.runFor(ofHours(8).minusMinutes(1));

        assertThat(broker.values("brief")).containsExactly("a");
    }

    @Test
    void recreatedTopicGetsNoPendingRecordOfTheDeletedOne() {
        broker.produce("orders", delayed("old", "1s"));
        broker.deleteTopic("orders");
        broker.createTopic("orders");
        broker.produce("orders", delayed("new", "2s"));

        broker.kill().start().advance(ofSeconds(2));

        assertThat(broker.values("orders")).containsExactly("new");
    }

    @Test
    void newTableOfLevelsMovesNoPendingRecord() {
        broker.produce("orders", message("old").withHeader("x-delay-level", "3"));
        broker.set("delay.levels", "1m").restart();
        broker.produce("orders", message("new").withHeader("x-delay-level", "3"));

        broker.runFor(ofMinutes(1));

        assertThat(broker.records("orders"))
                .extracting(record -> record.timestamp() - START_MS)
                .containsExactly(10_000L, 60_000L);
    }
}
