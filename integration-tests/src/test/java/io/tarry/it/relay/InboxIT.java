package io.tarry.it.relay;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.Clients.values;
import static io.tarry.it.harness.TestTimeout.await;
import static io.tarry.it.relay.RelayFixture.header;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.TestTopic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Records on their way from the inbox on Kafka, through Tarry, to their target. */
@SuppressWarnings("FutureReturnValueIgnored") // Each test waits for what it has sent to arrive.
class InboxIT {
    @AutoClose
    private final RelayFixture relay = new RelayFixture();

    private final TestTopic orders = relay.newTarget("orders", 1);

    @Test
    void delayHeadersWorkAndRecordsAreListedUnderTheirTarget() {
        relay.start();
        Producer<String, String> service =
                relay.kafka.producer("transactional.id=" + relay.name + "-service", "compression.type=lz4");
        service.initTransactions();
        service.beginTransaction();
        get(service.send(relay.toInbox(orders.name(), "key", "aborted", "x-delay=1m")));
        service.abortTransaction();
        service.beginTransaction();
        get(service.send(
                relay.toInbox(orders.name(), "key", "committed", "x-delay=30m", "x-delay-id=kept", "trace=7")));
        service.commitTransaction();
        relay.send(orders, "cancelled", "x-delay=10m", "x-delay-id=dropped");
        relay.send(orders, null, "x-delay-cancel=dropped");
        relay.send(orders, "tagged", "x-delay=10m", "x-delay-tag=user-1");
        relay.send(orders, null, "x-delay-cancel-tag=user-1");
        relay.send(orders, "hourly", "x-deliver-every=1h", "x-delay-id=series");
        relay.send(relay.toInbox(" \"" + orders.name() + "\" ", "key", "at once"));

        Consumer<String, String> reader = relay.reader(orders);
        assertThat(values(take(reader, 1))).containsExactly("at once");
        assertThat(relay.http.json("GET", "/api/delayed?topic=" + orders.name()).findValuesAsText("id"))
                .containsExactly("kept", "series");

        relay.advanceClock("45m");
        ConsumerRecord<String, String> delivered = take(reader, 1).get(0);
        assertThat(delivered.value()).isEqualTo("committed");
        assertThat(delivered.headers())
                .extracting(Header::key)
                .contains("trace", "x-delayed-until")
                .doesNotContain("x-deliver-to", "x-delay");
        for (int hour = 1; hour <= 2; hour++) {
            relay.advanceClock("1h");
            assertThat(values(take(reader, 1))).containsExactly("hourly");
        }
        assertThat(relay.http
                        .tarry("delayed history --id dropped --json --topic " + orders.name())
                        .awaitSuccess())
                .satisfiesExactly(
                        event -> assertThat(event).contains("scheduled"),
                        event -> assertThat(event).contains("cancelled"));
    }

    @Test
    void whatCannotBeDeliveredBecomesADeadLetterWithItsReason() {
        relay.kafka.createTopic(relay.inbox, 1, "max.message.bytes=9000000");
        relay.start();
        relay.send(new ProducerRecord<>(relay.inbox, "key", "no target"));
        relay.send(relay.toInbox("payments", "key", "not allowed"));
        relay.send(relay.toInbox(relay.inbox, "key", "a loop"));
        relay.send(relay.toInbox("<b>", "key", "not a name"));
        relay.send(orders, "bad delay", "x-delay=soon");
        relay.send(orders, "x".repeat(8_500_000));
        // This takes a few kilobytes in the inbox, and inflates to far more than a small heap allows for a batch.
        get(relay.kafka
                .producer("compression.type=zstd", "max.request.size=99000000", "buffer.memory=99000000")
                .send(relay.toInbox(orders.name(), "key", "x".repeat(70_000_000))));
        relay.send(orders, "good");

        assertThat(values(take(relay.reader(orders), 1))).containsExactly("good");
        List<ConsumerRecord<String, String>> letters = relay.takeDeadLetters(7);
        assertThat(values(letters.subList(0, 6)))
                .containsExactly("no target", "not allowed", "a loop", "not a name", "bad delay", null);
        assertThat(letters)
                .extracting(letter -> header(letter, "__dlq.errors.message"))
                .satisfiesExactly(
                        reason -> assertThat(reason).contains("x-deliver-to"),
                        reason -> assertThat(reason).contains("relay.topics"),
                        reason -> assertThat(reason).contains("reserved"),
                        reason -> assertThat(reason).contains("not a topic name"),
                        reason -> assertThat(reason).contains("x-delay", "soon"),
                        reason -> assertThat(reason).contains("bytes"),
                        reason -> assertThat(reason).contains("inflates"));
        assertThat(header(letters.get(4), "x-delay")).isEqualTo("soon");
        assertThat(header(letters.get(4), "__dlq.errors.topic")).isEqualTo(relay.inbox);
        assertThat(get(relay.local.admin().listTopics().names()))
                .containsExactlyInAnyOrder(orders.name(), relay.deadLetters);
    }

    @ParameterizedTest
    @ValueSource(strings = {"LogAppendTime", "CreateTime"})
    void aCancelWinsThoughTarryWasDownUntilAfterTheDueTime(String timestampType) {
        relay.kafka.createTopic(relay.inbox, 1, "message.timestamp.type=" + timestampType);
        // The pause holds both records, however slow this machine is, until the cancels are in the inbox.
        relay.tarry.withVariable("TARRY_DELAY_RELEASE_PAUSED", "true");
        relay.start();
        long dueMs = System.currentTimeMillis() + 1500;
        relay.send(orders, "taken before the stop", "x-deliver-at=" + dueMs, "x-delay-id=a");
        relay.awaitTaken(1);
        relay.tarry.process().close();

        relay.send(orders, "never taken", "x-deliver-at=" + dueMs, "x-delay-id=b");
        relay.send(orders, "kept", "x-deliver-at=" + (dueMs + 1), "x-delay-id=c");
        // The relay needs many fetches to get past these.
        Producer<String, String> producer = relay.kafka.producer();
        IntStream.range(0, 100)
                .forEach(i -> producer.send(relay.toInbox(orders.name(), "key", "x".repeat(100_000), "x-delay=1d")));
        producer.flush();
        relay.send(orders, null, "x-delay-cancel=a");
        relay.send(orders, null, "x-delay-cancel=b");
        await("the due time").until(() -> System.currentTimeMillis() > dueMs);
        relay.tarry.withoutVariable("TARRY_DELAY_RELEASE_PAUSED").start();

        assertThat(values(take(relay.reader(orders), 1))).containsExactly("kept");
    }

    @ParameterizedTest
    @CsvSource({"LogAppendTime, true", "CreateTime, false"})
    void aDelayCountsFromTheAppendTimeIfTheInboxHasOne(String timestampType, boolean countsFromAppend) {
        relay.kafka.createTopic(relay.inbox, 1, "message.timestamp.type=" + timestampType);
        long sentMs = System.currentTimeMillis();
        relay.send(orders, "waits", "x-delay=1h");
        long startedMs = System.currentTimeMillis();
        relay.start();
        relay.awaitTaken(1);

        relay.advanceClock("1h");
        long receivedMs = Clients.longHeader(take(relay.reader(orders), 1).get(0), "x-delayed-until")
                - Duration.ofHours(1).toMillis();
        assertThat(receivedMs)
                .isBetween(
                        countsFromAppend ? sentMs : startedMs + 1,
                        countsFromAppend ? startedMs : System.currentTimeMillis());
    }

    @Test
    void recordsThatKafkaDeletedUnreadAreReportedAndANewPartitionIsRead() {
        relay.start();
        relay.send(orders, "read", "x-delay=1h");
        relay.awaitTaken(1);
        assertThat(relay.tarry.process().terminate()).isZero();
        relay.send(orders, "deleted");
        relay.send(orders, "kept");
        get(relay.kafka
                .admin()
                .deleteRecords(Map.of(new TopicPartition(relay.inbox, 0), RecordsToDelete.beforeOffset(2)))
                .all());

        relay.tarry.start();

        Consumer<String, String> reader = relay.reader(orders);
        assertThat(values(take(reader, 1))).containsExactly("kept");
        assertThat(relay.tarry.process().stderr())
                .anyMatch(line -> line.matches(".*ERROR.*deleted the offsets 1 to 1 of .*"));
        assertThat(relay.http.get("/metrics")).contains("tarry_relay_gaps_total 1.0");

        get(relay.kafka
                .admin()
                .createPartitions(Map.of(relay.inbox, NewPartitions.increaseTo(2)))
                .all());
        get(relay.kafka
                .producer()
                .send(new ProducerRecord<>(
                        relay.inbox, 1, "key", "new partition", Headers.parse("X-Deliver-To=" + orders.name()))));
        assertThat(values(take(reader, 1))).containsExactly("new partition");
    }
}
