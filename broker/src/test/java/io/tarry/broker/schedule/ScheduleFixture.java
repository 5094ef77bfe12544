package io.tarry.broker.schedule;

import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.testing.TestBroker;
import io.tarry.scheduler.admin.EditCount;
import io.tarry.scheduler.admin.EditCursor;
import io.tarry.scheduler.admin.ListCursor;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerEdit;
import io.tarry.scheduler.admin.TimerEditor;
import io.tarry.scheduler.admin.TimerPage;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.scheduler.admin.TimerStats;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.history.HistoryCursor;
import io.tarry.scheduler.history.HistoryPage;
import io.tarry.store.testing.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AutoClose;

/** A broker with the topic "t", and short ways to say what the tests of schedules do and see. */
abstract class ScheduleFixture {
    @AutoClose
    final TestBroker broker = new TestBroker(1, TestBroker.SEGMENT_BYTES)
            .set("log.retention.check.interval.ms", 10_000)
            .start();

    final long startMs = broker.nowMs();

    ScheduleFixture() {
        broker.createTopic("t");
    }

    /** Makes a record with headers such as {@code delay=1h} or {@code tag=g}, whose names leave out {@code x-delay-} and {@code x-deliver-}. */
    static Message with(String value, String... headers) {
        Message message = message(value);
        for (String header : headers) {
            String name = header.substring(0, header.indexOf('='));
            String prefix = Set.of("at", "cron", "every", "zone", "until").contains(name) ? "x-deliver-" : "x-delay-";
            message = message.withHeader(
                    name.equals("delay") ? "x-delay" : prefix + name, header.substring(name.length() + 1));
        }
        return message;
    }

    void send(String value, String... headers) {
        broker.produce("t", with(value, headers));
    }

    /** Sends many records, in batches that fit a test's small segments. */
    void sendMany(String topic, int count, IntFunction<Message> messageOf) {
        for (int from = 0; from < count; from += 200) {
            broker.produce(
                    topic,
                    IntStream.range(from, Math.min(from + 200, count))
                            .mapToObj(messageOf)
                            .toArray(Message[]::new));
        }
    }

    /** Moves the clock in equal jumps. */
    void advance(int times, Duration step) {
        for (int i = 0; i < times; i++) {
            broker.advance(step);
        }
    }

    /** Returns, for each delivered record, how long after the start of the test it was due. */
    List<Duration> dueTimes() {
        return broker.records("t").stream()
                .map(record -> ofMillis(Long.parseLong(record.header("x-delayed-until")) - startMs))
                .toList();
    }

    TimerAdmin timers() {
        return broker.broker().timers();
    }

    int number(String topic) {
        return broker.partition(topic, 0).topic().number();
    }

    TimerRef byId(String id) {
        return new TimerRef.ById(number("t"), UTF_8.encode(id));
    }

    TimerSelection wholeTopic() {
        return TimerSelection.of(OptionalInt.of(number("t")));
    }

    TimerSelection tagged(String tag) {
        return TimerSelection.ofTag(number("t"), UTF_8.encode(tag));
    }

    TimerStats stats() {
        return broker.await(timers().stats());
    }

    long pendingCount() {
        return stats().pendingByTopic().getOrDefault(number("t"), 0L);
    }

    List<TimerEntry> list(TimerSelection selection, int pageRecords) {
        var records = new ArrayList<TimerEntry>();
        for (ListCursor from = ListCursor.START; from != null; ) {
            TimerPage page = broker.await(timers().list(selection, ListCursor.parse(from.toString()), pageRecords));
            records.addAll(page.records());
            from = page.next();
        }
        return records;
    }

    List<String> pendingValues(TimerSelection selection) {
        return list(selection, 1000).stream()
                .map(timer -> Utils.utf8(FoundRecord.of(0, 0, 0, timer.record()).value()))
                .toList();
    }

    EditCount edit(TimerSelection selection, TimerEdit edit, boolean dryRun) {
        EditCount count = EditCount.NONE;
        EditCursor from = null;
        do {
            TimerEditor.Page page = broker.await(timers().edit(selection, edit, from, dryRun));
            count = count.plus(page.count());
            from = page.next() == null ? null : EditCursor.parse(page.next().toString());
        } while (from != null);
        return count;
    }

    static TimerEdit moveBy(Duration step) {
        return new TimerEdit.Move(dueMs -> dueMs + step.toMillis(), Long.MAX_VALUE);
    }

    List<HistoryEvent> events(String id, int pageEvents) {
        var events = new ArrayList<HistoryEvent>();
        for (HistoryCursor from = HistoryCursor.START; from != null; ) {
            HistoryPage page = broker.await(
                    timers().history(number("t"), UTF_8.encode(id), HistoryCursor.parse(from.toString()), pageEvents));
            events.addAll(page.events());
            from = page.next();
        }
        return events;
    }

    /** Returns an id's events as words. A delivery has its offset, as in {@code delivered@3}. */
    String history(String id) {
        return events(id, 1000).stream()
                .map(event ->
                        event.type().text() + (event.type() == HistoryEvent.Type.DELIVERED ? "@" + event.offset() : ""))
                .collect(Collectors.joining(" "));
    }

    void rebuildCaches() {
        broker.stop();
        Stream.of("index", "consumequeue", "checkpoint")
                .forEach(cache -> broker.disk().wipe(DATA.resolve(cache)));
        broker.start();
    }

    /** Fills a few segments with records that are deleted at once, and lets cleaning rewrite the log. */
    void clean() {
        long rewrites = broker.broker().store().metrics().rewrites().sum();
        broker.createTopic("filler");
        for (int i = 0; i < 8; i++) {
            broker.produce("filler", message("x".repeat(TestBroker.SEGMENT_BYTES / 3)));
        }
        broker.deleteTopic("filler");
        broker.runFor(ofSeconds(40));
        assertThat(broker.broker().store().metrics().rewrites().sum())
                .as("rewrites")
                .isGreaterThan(rewrites);
    }
}
