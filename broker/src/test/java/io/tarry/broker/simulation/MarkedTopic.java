package io.tarry.broker.simulation;

import static io.tarry.store.testing.Message.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.testing.Fetched;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.scheduler.admin.ListCursor;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.history.HistoryCursor;
import io.tarry.scheduler.history.HistoryPage;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/**
 * A part with a topic of its own, which flushes every write. Each batch also has a plain record, whose offset shows exactly where among the
 * releases the batch took effect.
 */
abstract class MarkedTopic implements Part {
    final Simulation simulation;
    final TestBroker broker;
    private final String topic;

    /** What each batch that has not been observed yet does to the model, by the value of its plain record. */
    private final Map<String, Runnable> unseen = new HashMap<>();

    private long nextOffset;
    private int values;
    private boolean stopping;

    MarkedTopic(Simulation simulation, String topic) {
        this.simulation = simulation;
        this.broker = simulation.broker;
        this.topic = topic;
    }

    /** Checks a record that is not the plain one of a batch. */
    abstract void seeRelease(Received record);

    /** Runs after every step, before the topic is read. */
    void beforeReading() {}

    final boolean exists() {
        return broker.broker().topics().named(topic) != null;
    }

    /** Returns whether the topic exists. If not, it asks for the topic to be created. */
    final boolean existsOrCreate() {
        if (!exists()) {
            var creation =
                    new TopicCreation(topic, 1, 1, Map.of(), Map.of("flush.messages", "1", "retention.ms", "-1"));
            var unused = broker.broker().topicAdmin().create(creation, /* validateOnly= */ false);
        }
        return exists();
    }

    final String newValue() {
        return "v" + values++;
    }

    /** Sends a batch. {@code effect} runs when the batch is seen in the topic. */
    final void send(Object description, Stream<Message> messages, Runnable effect) {
        String mark = "mark" + values++;
        unseen.put(mark, effect);
        simulation.note("send " + mark + " to " + topic + " with " + description);
        Message[] batch = Stream.concat(Stream.of(message(mark)), messages)
                .map(each -> each.withTimestamp(0))
                .toArray(Message[]::new);
        onAnswer(
                broker.send(topic, batch),
                (ack, error) -> Violation.check(
                        WriteOutcome.of(error) != WriteOutcome.DONE || !unseen.containsKey(mark),
                        "%s was acknowledged, and lost",
                        mark));
    }

    /** Calls back when a request completes, after the model has seen the topic's new records. It does not if the process is ending. */
    final <T> void onAnswer(CompletableFuture<T> request, BiConsumer<T, Throwable> callback) {
        simulation.onAnswer(request, (result, error) -> {
            if (!stopping) {
                afterStep();
                callback.accept(result, error);
            }
        });
    }

    @Override
    public final void afterStep() {
        beforeReading();
        while (exists() && nextOffset < broker.partition(topic, 0).endOffset()) {
            long from = nextOffset;
            Fetched fetched = broker.peek(topic, 0, from);
            if (nextOffset != from) {
                continue; // The fetch let a reader thread answer a request, whose callback has read the records
                // already.
            }
            if (fetched.nextOffset() <= nextOffset) {
                throw new Violation(
                        "The topic " + topic + " has lost offset " + nextOffset,
                        fetched.error().exception());
            }
            nextOffset = fetched.nextOffset();
            for (Received record : fetched.records()) {
                requireNonNullElse(unseen.remove(record.value()), (Runnable) () -> seeRelease(record))
                        .run();
            }
        }
    }

    @Override
    public final void stopping() {
        stopping = true;
    }

    @Override
    public void recovered() {
        stopping = false;
        Violation.check(
                nextOffset == 0 || (exists() && broker.partition(topic, 0).endOffset() >= nextOffset),
                "Flushed releases were lost");
        afterStep();
    }

    final long nextOffset() {
        return nextOffset;
    }

    final void deleteTopic() {
        if (exists()) {
            broker.deleteTopic(topic);
            nextOffset = 0;
        }
    }

    final int topicNumber() {
        return broker.partition(topic, 0).topic().number();
    }

    final TimerAdmin timers() {
        return broker.broker().timers();
    }

    final TimerSelection wholeTopic() {
        return TimerSelection.of(OptionalInt.of(topicNumber()));
    }

    final List<TimerEntry> list(TimerSelection selection) {
        return broker.await(timers().list(selection, ListCursor.START, TimerAdmin.MAX_PAGE_RECORDS))
                .records();
    }

    final long pendingCount() {
        return broker.await(timers().stats()).pendingByTopic().getOrDefault(topicNumber(), 0L);
    }

    /** Returns an id's events as words. A delivery has its offset, as in {@code delivered@3}. */
    final List<String> historyOf(String id) {
        var words = new ArrayList<String>();
        for (HistoryCursor from = HistoryCursor.START; from != null; ) {
            HistoryPage page = broker.await(timers().history(topicNumber(), UTF_8.encode(id), from, 100));
            page.events()
                    .forEach(event -> words.add(event.type().text()
                            + (event.type() == HistoryEvent.Type.DELIVERED ? "@" + event.offset() : "")));
            from = page.next();
        }
        return words;
    }

    static String valueOf(TimerEntry timer) {
        return Utils.utf8(FoundRecord.of(0, 0, 0, timer.record()).value());
    }
}
