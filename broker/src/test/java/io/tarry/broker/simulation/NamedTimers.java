package io.tarry.broker.simulation;

import static io.tarry.store.testing.Message.message;

import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.testing.Fetched;
import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerPage;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/**
 * Schedules, replaces, cancels and releases timers with ids, and checks them against a sorted map. It uses its own
 * topic, which flushes every write. Each batch also has a plain record, whose offset shows exactly where among the
 * releases the batch took effect.
 */
final class NamedTimers implements Part {
    static final String TOPIC = "named";

    private static final long YEAR_MS = Duration.ofDays(365).toMillis();

    private record Key(long dueMs, int arrival) {}

    /** A timer to schedule, or a cancel if the value is null. */
    private record Request(String id, String value, long dueMs) {}

    private final Simulation simulation;
    private final TestBroker broker;
    private final NavigableMap<Key, Request> pending =
            new TreeMap<>(Comparator.comparingLong(Key::dueMs).thenComparingInt(Key::arrival));
    /** The batches that have not been observed yet, by the value of their plain record. */
    private final Map<String, List<Request>> unseen = new HashMap<>();
    /**
     * The values of timers that an operator has asked to cancel or to release, which may or may not have happened yet.
     */
    private final Set<String> perhapsCancelled = new HashSet<>();

    private final Set<String> perhapsReleased = new HashSet<>();
    private final Set<String> delivered = new HashSet<>();
    private long nextOffset;
    private int arrivals;
    private int values;
    private boolean stopping;

    NamedTimers(Simulation simulation) {
        this.simulation = simulation;
        this.broker = simulation.broker;
    }

    @Override
    public void offer(Actions actions) {
        actions.sometimes(25, this::send);
        actions.sometimes(3, this::actAsOperator);
        actions.sometimes(4, this::debounce);
    }

    private boolean exists() {
        return broker.broker().topics().named(TOPIC) != null;
    }

    private void send() {
        if (!exists()) {
            var topic = new TopicCreation(TOPIC, 1, 1, Map.of(), Map.of("flush.messages", "1", "retention.ms", "-1"));
            var unused = broker.broker().topicAdmin().create(topic, /* validateOnly= */ false);
            return;
        }
        send(Stream.generate(this::newRequest)
                .limit(simulation.anyMagnitudeUpTo(5))
                .toList());
    }

    /** Replaces one id repeatedly, which creates a chain of replacements across several segments. */
    private void debounce() {
        String id = "id" + simulation.random.nextInt(2);
        for (long left = simulation.anyMagnitudeUpTo(12); left > 0 && exists(); left--) {
            send(Stream.generate(() -> new Request(id, "v" + values++, broker.nowMs() + YEAR_MS))
                    .limit(4)
                    .toList());
        }
    }

    private void send(List<Request> requests) {
        String mark = "mark" + values++;
        unseen.put(mark, requests);
        simulation.note("send " + mark + " with " + requests);
        Message[] batch = Stream.concat(
                        Stream.of(message(mark)), requests.stream().map(this::toMessage))
                .map(each -> each.withTimestamp(0))
                .toArray(Message[]::new);
        simulation.onAnswer(broker.send(TOPIC, batch), (ack, error) -> {
            if (WriteOutcome.of(error) == WriteOutcome.DONE && !stopping) {
                afterStep();
                Violation.check(!unseen.containsKey(mark), "%s was acknowledged, and lost", mark);
            }
        });
    }

    private Request newRequest() {
        String id = "id" + simulation.random.nextInt(8);
        long dueMs =
                (broker.nowMs() + simulation.anyMagnitudeUpTo(simulation.oneIn(2) ? 1000 : 3_600_000)) / 10 * 10 + 10;
        return simulation.oneIn(3)
                ? new Request(id, null, 0)
                : new Request(simulation.oneIn(5) ? null : id, "v" + values++, dueMs);
    }

    private Message toMessage(Request request) {
        if (request.value() == null) {
            return message(null).withHeader("x-delay-cancel", request.id());
        }
        Message isTimer = message(request.value())
                .withKey("x".repeat((int) simulation.anyMagnitudeUpTo(600)))
                .withHeader("x-deliver-at", "" + request.dueMs());
        return request.id() == null ? isTimer : isTimer.withHeader("x-delay-id", request.id());
    }

    private void actAsOperator() {
        if (exists()) {
            boolean cancels = simulation.oneIn(2);
            simulation.onAnswer(list(1), (page, error) -> {
                if (error == null && !stopping && !page.records().isEmpty()) {
                    act(page.records().get(0), cancels);
                }
            });
        }
    }

    private void act(TimerEntry timer, boolean cancels) {
        String value = valueOf(timer);
        var ref = new TimerRef.ByHandle(timer.handle());
        simulation.note((cancels ? "cancel " : "release ") + value + " by its handle");
        (cancels ? perhapsCancelled : perhapsReleased).add(value);
        TimerAdmin admin = broker.broker().timers();
        simulation.onAnswer(cancels ? admin.cancel(ref) : admin.release(ref), (inTime, error) -> {
            if (error == null && !stopping) {
                afterStep();
                Violation.check(
                        !inTime || delivered.contains(value) != cancels, "The answer about %s was false", value);
                boolean wasPending =
                        pending.values().removeIf(request -> request.value().equals(value));
                Violation.check(
                        inTime || !wasPending || perhapsCancelled.contains(value),
                        "%s was pending, but not found",
                        value);
            }
        });
    }

    @Override
    public void afterStep() {
        while (exists() && nextOffset < broker.partition(TOPIC, 0).endOffset()) {
            Fetched fetched = broker.peek(TOPIC, 0, nextOffset);
            if (fetched.nextOffset() <= nextOffset) {
                throw new Violation(
                        "The named timers' topic has lost offset " + nextOffset,
                        fetched.error().exception());
            }
            fetched.records().forEach(this::see);
            nextOffset = fetched.nextOffset();
        }
    }

    private void see(Received record) {
        List<Request> requests = unseen.remove(record.value());
        if (requests == null) {
            seeRelease(record);
            return;
        }
        for (Request request : requests) {
            pending.values()
                    .removeIf(earlier -> request.id() != null && request.id().equals(earlier.id()));
            if (request.value() != null) {
                pending.put(new Key(request.dueMs(), arrivals++), request);
            }
        }
    }

    private void seeRelease(Received record) {
        Key key = pending.keySet().stream()
                .filter(each -> pending.get(each).value().equals(record.value()))
                .findAny()
                .orElseThrow(() -> new Violation(record + " was cancelled, replaced or delivered before", null));
        Violation.check(
                Objects.equals(pending.remove(key).id(), record.header("x-delayed-id")), "%s lost its id", record);
        delivered.add(record.value());
        if (!perhapsReleased.contains(record.value())) {
            Violation.check(record.timestamp() >= key.dueMs(), "%s came early", record);
            pending.headMap(key)
                    .forEach((other, request) -> Violation.check(
                            other.arrival() > key.arrival() || perhapsCancelled.contains(request.value()),
                            "%s has overtaken %s, or that was lost",
                            record,
                            request));
        }
    }

    @Override
    public void stopping() {
        stopping = true;
    }

    @Override
    public void recovered() {
        stopping = false;
        Violation.check(
                nextOffset == 0 || (exists() && broker.partition(TOPIC, 0).endOffset() >= nextOffset),
                "Flushed releases were lost");
        afterStep();
    }

    /** Checks that the broker's list and count of pending timers match the model. */
    @Override
    public void caughtUp(long wallMs) {
        if (!exists()) {
            return;
        }
        List<String> listed = broker.await(list(TimerAdmin.MAX_PAGE_RECORDS)).records().stream()
                .map(NamedTimers::valueOf)
                .toList();
        pending.values()
                .removeIf(request -> perhapsCancelled.contains(request.value()) && !listed.contains(request.value()));
        perhapsCancelled.clear();
        perhapsReleased.clear();
        List<String> expected = pending.values().stream().map(Request::value).toList();
        Violation.check(
                listed.equals(expected),
                "%s are listed where %s are pending: one was lost or revived",
                listed,
                expected);
        long count =
                broker.await(broker.broker().timers().stats()).pendingByTopic().getOrDefault(topicNumber(), 0L);
        Violation.check(count == pending.size(), "%d are counted where %s are pending", count, expected);
        Violation.check(
                pending.isEmpty() || pending.firstKey().dueMs() > wallMs, "One of %s is late or lost", expected);
    }

    /** Deletes the topic's delivered records, and returns about how many bytes its pending ones take. */
    long keepOnlyPending() {
        if (exists()) {
            broker.await(
                    broker.broker().topicAdmin().partitions().deleteBefore(broker.partition(TOPIC, 0), nextOffset));
        }
        return pending.size() * 800L;
    }

    void deleteTopic() {
        if (exists()) {
            broker.deleteTopic(TOPIC);
        }
    }

    private int topicNumber() {
        return broker.partition(TOPIC, 0).topic().number();
    }

    private CompletableFuture<TimerPage> list(int limit) {
        return broker.broker().timers().list(OptionalInt.of(topicNumber()), Timer.point(0, 0), Long.MAX_VALUE, limit);
    }

    private static String valueOf(TimerEntry timer) {
        return Utils.utf8(FoundRecord.of(0, 0, 0, timer.record()).value());
    }
}
