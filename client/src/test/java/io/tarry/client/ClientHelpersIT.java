package io.tarry.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.embedded.EmbeddedTarry;
import io.tarry.embedded.PendingRecord;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the helpers write is what a real broker reads, and the other way round. */
@Timeout(60)
@SuppressWarnings("FutureReturnValueIgnored") // A send that fails shows as a record that is missing.
class ClientHelpersIT {
    private static final String TOPIC = "timeouts";

    @AutoClose
    private static final EmbeddedTarry TARRY = EmbeddedTarry.start();

    private static final Map<String, Object> SETTINGS = Map.of(
            "bootstrap.servers", TARRY.bootstrapServers(), "auto.offset.reset", "earliest", "fetch.max.wait.ms", 10);

    @AutoClose
    private static final KafkaProducer<String, String> PRODUCER =
            new KafkaProducer<>(SETTINGS, new StringSerializer(), new StringSerializer());

    @BeforeEach
    void reset() {
        TARRY.reset();
    }

    @Test
    void consumerReadsTheDueTimeIdTagsAndLateness() throws Exception {
        Instant due = TARRY.clock().instant().plus(ofHours(1));
        send(
                "close",
                Schedule.at(due.minusNanos(1)).withId("order-é").withTag("a").withTag("b"));
        PRODUCER.send(new ProducerRecord<>(TOPIC, "plain")).get();
        TARRY.advance(ofHours(3));

        List<ConsumerRecord<String, String>> records = take(2);

        ConsumerRecord<String, String> plain = records.get(0);
        assertThat(List.of(DelayedRecords.dueTime(plain), DelayedRecords.id(plain), DelayedRecords.lateness(plain)))
                .allMatch(found -> found.isEmpty());
        ConsumerRecord<String, String> delayed = records.get(1);
        assertThat(DelayedRecords.dueTime(delayed)).contains(due);
        assertThat(DelayedRecords.id(delayed)).contains("order-é");
        assertThat(DelayedRecords.tags(delayed)).containsExactly("a", "b");
        assertThat(DelayedRecords.lateness(delayed).orElseThrow())
                .isBetween(ofHours(2), ofHours(2).plusMinutes(1));
    }

    @Test
    void cancelsDropRecordsByIdAndByTag() throws Exception {
        send("by id", Schedule.after(ofHours(1)).withId("1"));
        send("by tag", Schedule.after(ofHours(1)).withTag("user"));
        send("kept", Schedule.after(ofHours(1)).withId("user"));

        PRODUCER.send(Cancel.id("1").toRecord(TOPIC, "1"));
        PRODUCER.send(Cancel.tag("user").toRecord(TOPIC, null)).get();

        assertThat(TARRY.pending(TOPIC)).extracting(PendingRecord::value).containsExactly("kept");
    }

    @Test
    void recordThatIsSentAgainKeepsItsIdAndTags() throws Exception {
        send("close", Schedule.after(Duration.ofSeconds(-5)).withId("17").withTag("user"));
        ConsumerRecord<String, String> failed = take(1).get(0);

        PRODUCER.send(Schedule.after(ofMinutes(1))
                        .withIdAndTagsOf(failed)
                        .applyTo(new ProducerRecord<>(TOPIC, null, "17", "again", failed.headers())))
                .get();

        assertThat(TARRY.pending(TOPIC))
                .singleElement()
                .returns("17", PendingRecord::id)
                .returns(List.of("user"), PendingRecord::tags);
    }

    @Test
    void seriesKeepsToItsStartAndEnd() throws Exception {
        Instant start = TARRY.clock().instant().plus(ofDays(1));
        send(
                "poll",
                Schedule.every(ofHours(1))
                        .startingAt(start)
                        .until(start.plus(ofHours(2)))
                        .expiringAfter(ofMinutes(5))
                        .withId("feed"));

        TARRY.advance(ofDays(2));

        assertThat(take(3))
                .extracting(record -> DelayedRecords.dueTime(record).orElseThrow())
                .containsExactly(start, start.plus(ofHours(1)), start.plus(ofHours(2)));
        assertThat(TARRY.pending(TOPIC)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"Asia/Kolkata", "Z", "UTC", "+02:00", "GMT-11"})
    void cronRuleFiresInEveryKindOfZone(String name) throws Exception {
        ZoneId zone = ZoneId.of(name);
        send("stand-up", Schedule.cron("0 9 * * *", zone).withId("daily"));

        assertThat(TARRY.pending(TOPIC).get(0).due().atZone(zone).toLocalTime()).hasToString("09:00");
    }

    @Test
    void conditionsAndSpreadReachTheBroker() throws Exception {
        Instant due = TARRY.clock().instant().plus(ofHours(1));
        Schedule digest = Schedule.at(due).withId("digest").spreadOver(ofDays(300));
        send("revived", digest.ifPending());
        send("first", digest.ifAbsent());
        send("second", digest.ifAbsent());

        assertThat(TARRY.pending(TOPIC)).extracting(PendingRecord::value).containsExactly("first");
        assertThat(TARRY.pending(TOPIC).get(0).due()).isAfter(due).isBefore(due.plus(ofDays(301)));
    }

    /** As a bare number, the broker would take these milliseconds for a date. */
    @Test
    void newScheduleReplacesTheOldOneWhateverItsDigits() throws Exception {
        var record = new ProducerRecord<String, String>(TOPIC, "far");
        record.headers().add("X-Delay-Level", "1".getBytes(UTF_8));

        PRODUCER.send(Schedule.after(Duration.ofMillis(202_801_010_900L)).applyTo(record))
                .get();

        assertThat(ChronoUnit.DAYS.between(
                        TARRY.clock().instant(), TARRY.pending(TOPIC).get(0).due()))
                .isEqualTo(2347);
    }

    private static void send(String value, Schedule schedule) throws Exception {
        PRODUCER.send(schedule.applyTo(new ProducerRecord<>(TOPIC, value))).get();
    }

    private static List<ConsumerRecord<String, String>> take(int count) {
        try (var consumer = new KafkaConsumer<>(SETTINGS, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(new TopicPartition(TOPIC, 0)));
            var records = new ArrayList<ConsumerRecord<String, String>>();
            while (records.size() < count) {
                consumer.poll(Duration.ofSeconds(1)).forEach(records::add);
            }
            return records;
        }
    }
}
