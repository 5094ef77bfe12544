package io.tarry.broker.simulation;

import static io.tarry.store.testing.Message.message;

import io.tarry.scheduler.admin.ListCursor;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Schedules, replaces, cancels and releases timers with ids, and checks them against a sorted map. */
final class NamedTimers extends MarkedTopic {
    static final String TOPIC = "named";

    private static final long YEAR_MS = Duration.ofDays(365).toMillis();

    private record Key(long dueMs, int arrival) {}

    /** A timer to schedule, or a cancel if the value is null. */
    private record Request(String id, String value, long dueMs) {}

    private final NavigableMap<Key, Request> pending =
            new TreeMap<>(Comparator.comparingLong(Key::dueMs).thenComparingInt(Key::arrival));

    /**
     * The values of timers that an operator has asked to cancel or to release, which may or may not have happened yet.
     */
    private final Set<String> perhapsCancelled = new HashSet<>();

    private final Set<String> perhapsReleased = new HashSet<>();
    private final Set<String> delivered = new HashSet<>();

    private int arrivals;

    NamedTimers(Simulation simulation) {
        super(simulation, TOPIC);
    }

    @Override
    public void offer(Actions actions) {
        actions.sometimes(25, this::send);
        actions.sometimes(3, this::actAsOperator);
        actions.sometimes(4, this::debounce);
    }

    private void send() {
        if (existsOrCreate()) {
            send(Stream.generate(this::newRequest)
                    .limit(simulation.anyMagnitudeUpTo(5))
                    .toList());
        }
    }

    /** Replaces one id repeatedly, which creates a chain of replacements across several segments. */
    private void debounce() {
        String id = "id" + simulation.random.nextInt(2);
        for (long left = simulation.anyMagnitudeUpTo(12); left > 0 && exists(); left--) {
            send(Stream.generate(() -> new Request(id, newValue(), broker.nowMs() + YEAR_MS))
                    .limit(4)
                    .toList());
        }
    }

    private void send(List<Request> requests) {
        send(requests, requests.stream().map(this::toMessage), () -> requests.forEach(this::apply));
    }

    private Request newRequest() {
        String id = "id" + simulation.random.nextInt(8);
        long dueMs =
                (broker.nowMs() + simulation.anyMagnitudeUpTo(simulation.oneIn(2) ? 1000 : 3_600_000)) / 10 * 10 + 10;
        return simulation.oneIn(3)
                ? new Request(id, null, 0)
                : new Request(simulation.oneIn(5) ? null : id, newValue(), dueMs);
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
            onAnswer(timers().list(wholeTopic(), ListCursor.START, 1), (page, error) -> {
                if (error == null && !page.records().isEmpty()) {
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
        onAnswer(cancels ? admin.cancel(ref) : admin.release(ref), (inTime, error) -> {
            if (error == null) {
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

    private void apply(Request request) {
        pending.values()
                .removeIf(earlier -> request.id() != null && request.id().equals(earlier.id()));
        if (request.value() != null) {
            pending.put(new Key(request.dueMs(), arrivals++), request);
        }
    }

    @Override
    void seeRelease(Received record) {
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

    /** Checks that the broker's list and count of pending timers match the model. */
    @Override
    public void caughtUp(long wallMs) {
        if (!exists()) {
            return;
        }
        List<String> listed =
                list(wholeTopic()).stream().map(MarkedTopic::valueOf).toList();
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
        long count = pendingCount();
        Violation.check(count == pending.size(), "%d are counted where %s are pending", count, expected);
        Violation.check(
                pending.isEmpty() || pending.firstKey().dueMs() > wallMs, "One of %s is late or lost", expected);
    }

    /** Deletes the topic's delivered records, and returns about how many bytes its pending ones take. */
    long keepOnlyPending() {
        if (exists()) {
            if (simulation.hasSchedules()) {
                broker.alterTopic(TOPIC, "delay.history.ms", "0");
            }
            broker.await(
                    broker.broker().topicAdmin().partitions().deleteBefore(broker.partition(TOPIC, 0), nextOffset()));
        }
        return pending.size() * 800L;
    }
}
