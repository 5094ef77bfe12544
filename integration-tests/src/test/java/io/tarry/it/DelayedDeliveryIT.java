package io.tarry.it;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.longHeader;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.Clients.values;
import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The delay contract as the Java client sees it, on the real clock. */
class DelayedDeliveryIT {
    /** Nothing is sent before a flush, so all that precedes one is a single batch. */
    private static final String ONE_BATCH = "linger.ms=20000";

    private final RunningBroker tarry = Tarry.shared();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    private final TestTopic topic = clients.newTopic(1);

    @ParameterizedTest
    @ValueSource(strings = {"x-delay=1s", "x-delay-level=1"})
    void aRecordIsNeverSeenBeforeItsDelayHasPassed(String oneSecond) {
        var reader = clients.reader(topic);
        long sentAtMs = System.currentTimeMillis();

        get(clients.producer().send(record(topic, "later", oneSecond)));
        long acknowledgedAtMs = System.currentTimeMillis();
        var received = take(reader, 1).get(0);
        long seenAtMs = System.currentTimeMillis();

        long dueMs = longHeader(received, "x-delayed-until");
        // Rounding up to a whole millisecond is how a broker avoids being early.
        assertThat(dueMs).isBetween(sentAtMs + 1_000, acknowledgedAtMs + 1_001);
        assertThat(received.timestamp()).isBetween(dueMs, seenAtMs);
    }

    @Test
    void aReleasedRecordTradesItsDelayHeaderForTwoThatTellItsStory() {
        long madeAtMs = System.currentTimeMillis();
        long dueMs = madeAtMs + 500;
        List<Header> headers = Headers.parse("a=1", "x-deliver-at=" + dueMs, "null", "a=", "x-delivery-count=2");

        get(clients.producer().send(new ProducerRecord<>(topic.name(), 0, madeAtMs, "key", "value", headers)));

        var received = take(clients.reader(topic), 1).get(0);
        assertThat(received.key()).isEqualTo("key");
        assertThat(received.value()).isEqualTo("value");
        assertThat(Headers.format(received.headers().toArray()))
                .containsSubsequence("a=1", "null", "a=", "x-delivery-count=2")
                .contains("x-delayed-until=" + dueMs, "x-delayed-timestamp=" + madeAtMs)
                .hasSize(6);
    }

    @Test
    void aHeldRecordHasNoOffsetAndHoldsUpNoOther() {
        var producer = clients.producer();

        RecordMetadata held = get(producer.send(record(topic, "held", "x-delay=1h")));
        RecordMetadata plain = get(producer.send(record(topic, "plain")));

        assertThat(held.hasOffset()).isFalse();
        assertThat(plain.offset()).isZero();
        assertThat(values(clients.readAll(topic))).containsExactly("plain");
    }

    @Test
    void aClientOtherThanJavaIsSentAnOffsetThatCountingUpLeavesNegative() {
        try (var wire = new Wire(tarry)) {
            assertThat(wire.append(topic, WireBatch.of(WireBatch.record("held", "x-delay=1h"))))
                    .isEqualTo(Integer.MIN_VALUE);
        }
    }

    @Test
    void recordsComeInOrderOfDueTimeAndTiesInOrderOfArrival() {
        sendAsOneBatch(
                clients.producer(ONE_BATCH),
                record(topic, "last", "x-delay=600ms"),
                record(topic, "first", "x-delay=200ms"),
                record(topic, "tie 1", "x-delay=400ms"),
                record(topic, "tie 2", "x-delay=400ms"),
                record(topic, "tie 3", "x-delay=400ms"));

        assertThat(values(take(clients.reader(topic), 5))).containsExactly("first", "tie 1", "tie 2", "tie 3", "last");
    }

    @Test
    void aReleaseWakesAWaitingFetchThoughTheSchedulerSleptForALaterTimer() {
        try (var consumer = new Wire(tarry);
                var producer = new Wire(tarry)) {
            producer.append(topic, WireBatch.of(WireBatch.record("much later", "x-delay=1h")));
            consumer.send(fetch(topic, atOffset(0, 0)).setMaxWaitMs(2 * TestTimeout.LIMIT_MS));

            producer.append(topic, WireBatch.of(WireBatch.record("soon", "x-delay=300ms")));

            assertThat(FetchResponses.values(consumer.receive(FetchResponseData.class)))
                    .containsExactly("soon");
        }
    }

    @ParameterizedTest
    @EnumSource
    void oneBatchMayMixPlainAndHeldRecords(CompressionType codec) {
        var results = sendAsOneBatch(
                clients.producer(ONE_BATCH, "compression.type=" + codec.name),
                record(topic, "held 1", "x-delay=200ms"),
                record(topic, "plain 1"),
                record(topic, "held 2", "x-delay=200ms"),
                record(topic, "plain 2", "x-delay=0"));

        assertThat(results).noneMatch(result -> get(result).hasOffset());
        assertThat(take(clients.reader(topic), 4))
                .extracting(received -> received.offset() + " " + received.value())
                .containsExactly("0 plain 1", "1 plain 2", "2 held 1", "3 held 2");
    }

    @ParameterizedTest
    @CsvSource({"x-delay, soon", "x-deliver-at, 1798200000", "x-delay-level, high", "x-delay-seconds, 30"})
    void aRefusalNamesTheHeaderAndFailsItsWholeBatchButNotTheProducer(String header, String value) {
        var producer = clients.producer(ONE_BATCH);

        var results = sendAsOneBatch(producer, record(topic, "neighbour"), record(topic, "bad", header + "=" + value));
        sendAsOneBatch(producer, record(topic, "next")).forEach(Clients::get);

        assertThatThrownBy(() -> get(results.get(0))).isInstanceOf(KafkaException.class);
        assertThatThrownBy(() -> get(results.get(1)))
                .isInstanceOf(InvalidRecordException.class)
                .hasMessageContainingAll(header, value);
        assertThat(values(clients.readAll(topic))).containsExactly("next");
    }

    @Test
    void aHeldRecordOfTheLargestAllowedSizeIsDeliveredAndSoIsTheNext() {
        String large = "x".repeat(10_000);
        WireBatch largest = WireBatch.of(WireBatch.record(large, "x-delay=100ms"));
        TestTopic tight = clients.newTopic(1, "max.message.bytes=" + largest.sizeBytes());

        try (var wire = new Wire(tarry)) {
            wire.append(tight, largest);
            wire.append(tight, WireBatch.of(WireBatch.record("small", "x-delay=100ms")));
        }

        assertThat(values(take(clients.reader(tight), 2))).containsExactly(large, "small");
    }

    @SafeVarargs
    private static List<Future<RecordMetadata>> sendAsOneBatch(
            Producer<String, String> producer, ProducerRecord<String, String>... records) {
        var results = new ArrayList<Future<RecordMetadata>>();
        for (ProducerRecord<String, String> record : records) {
            results.add(producer.send(record));
        }
        producer.flush();
        return results;
    }
}
