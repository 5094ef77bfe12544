package io.tarry.broker.simulation;

import static io.tarry.store.testing.Message.message;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Sends series, tags, conditions and cancels to a topic that is paused and paced now and then. It checks every release, the listings and the
 * history of each id against a sorted map.
 */
final class ScheduledTimers extends MarkedTopic {
    static final String TOPIC = "scheduled";

    private static final int IDS = 6;
    private static final List<String> TAGS = List.of("g0", "g1", "g2");
    private static final String PAUSED = "delay.release.paused";
    private static final String PACE = "delay.release.max.per.second";

    private record Key(long dueMs, int arrival) {}

    /**
     * A timer to schedule. If the value is null, it is the cancel of the id or else of the tag.
     *
     * @param periodMs 0 unless it repeats
     * @param isCron whether its period is written as a cron rule, which fires at the multiples of the period
     */
    private record Request(
            String id,
            List<String> tags,
            String value,
            long startMs,
            long periodMs,
            boolean isCron,
            long untilMs,
            String condition) {
        long firstDueMs() {
            return isCron ? (startMs + periodMs - 1) / periodMs * periodMs : startMs;
        }
    }

    private final NavigableMap<Key, Request> pending =
            new TreeMap<>(Comparator.comparingLong(Key::dueMs).thenComparingInt(Key::arrival));
    private final Map<String, List<String>> histories = new TreeMap<>();
    private boolean historyIsExact = true;
    private int arrivals;

    /** Whether a pause has been acknowledged, and nobody has asked to end it. */
    private boolean isPaused;

    private int settingChanges;

    ScheduledTimers(Simulation simulation) {
        super(simulation, TOPIC);
    }

    @Override
    public void offer(Actions actions) {
        actions.sometimes(20, this::send);
        actions.sometimes(2, this::throttle);
    }

    private void send() {
        if (simulation.hasSchedules() && existsOrCreate()) {
            List<Request> requests = Stream.generate(this::newRequest)
                    .limit(simulation.anyMagnitudeUpTo(5))
                    .toList();
            send(requests, requests.stream().map(ScheduledTimers::toMessage), () -> requests.forEach(this::apply));
        }
    }

    private Request newRequest() {
        String id = "id" + simulation.random.nextInt(IDS);
        if (simulation.oneIn(4)) {
            return new Request(
                    simulation.oneIn(2) ? id : null, List.of(simulation.oneOf(TAGS)), null, 0, 0, false, 0, null);
        }
        List<String> tags = TAGS.stream().filter(tag -> simulation.oneIn(3)).toList();
        long startMs = broker.nowMs() + simulation.anyMagnitudeUpTo(simulation.oneIn(2) ? 1000 : 600_000);
        if (simulation.oneIn(6)) {
            return new Request(null, tags, newValue(), startMs, 0, false, 0, null);
        }
        String condition = simulation.oneIn(2) ? simulation.oneOf(List.of("absent", "pending")) : null;
        long periodMs = simulation.oneIn(2) ? 0 : 1000L * simulation.oneOf(List.of(1, 3, 20));
        boolean isCron = periodMs > 0 && simulation.oneIn(2);
        // A record with a condition is held even if it is overdue.
        startMs -= condition != null && !isCron && simulation.oneIn(3) ? 5000 : 0;
        return new Request(
                id,
                tags,
                newValue(),
                startMs,
                periodMs,
                isCron,
                startMs + periodMs * simulation.anyMagnitudeUpTo(100),
                condition);
    }

    private static Message toMessage(Request request) {
        if (request.value() == null) {
            return request.id() == null
                    ? message(null)
                            .withHeader("x-delay-cancel-tag", request.tags().get(0))
                    : message(null).withHeader("x-delay-cancel", request.id());
        }
        var headers = new LinkedHashMap<>(Map.of("x-deliver-at", "" + request.startMs()));
        headers.put("x-delay-id", request.id());
        headers.put("x-delay-if", request.condition());
        if (request.periodMs() > 0) {
            headers.put("x-deliver-until", "" + request.untilMs());
            headers.put("x-deliver-cron", request.isCron() ? "*/" + request.periodMs() / 1000 + " * * * * *" : null);
            headers.put("x-deliver-every", request.isCron() ? null : "" + request.periodMs());
        }
        Message message = message(request.value());
        for (var header : headers.entrySet()) {
            message = header.getValue() == null ? message : message.withHeader(header.getKey(), header.getValue());
        }
        for (String tag : request.tags()) {
            message = message.withHeader("x-delay-tag", tag);
        }
        return message;
    }

    private void apply(Request request) {
        Predicate<Request> hasId = other -> request.id() != null && request.id().equals(other.id());
        boolean wasPending = pending.values().stream().anyMatch(hasId);
        if (request.value() == null && request.id() == null) {
            Predicate<Request> hasTag = other -> other.tags().containsAll(request.tags());
            pending.values().stream().filter(hasTag).forEach(other -> expect(other.id(), "cancelled"));
            pending.values().removeIf(hasTag);
        } else if (request.value() == null) {
            expect(request.id(), pending.values().removeIf(hasId) ? "cancelled" : "cancel-missed");
        } else if (request.condition() != null && request.condition().equals("pending") != wasPending) {
            simulation.note(request.value() + " is ignored");
            expect(request.id(), "ignored");
        } else {
            expect(request.id(), pending.values().removeIf(hasId) ? "replaced" : "scheduled");
            pending.put(new Key(request.firstDueMs(), arrivals++), request);
        }
    }

    private void expect(String id, String event) {
        if (id != null) {
            histories.computeIfAbsent(id, first -> new ArrayList<>()).add(event);
        }
    }

    @Override
    void seeRelease(Received record) {
        Key key = pending.keySet().stream()
                .filter(each -> pending.get(each).value().equals(record.value()))
                .findAny()
                .orElseThrow(
                        () -> new Violation(record + " was ignored, cancelled, replaced or delivered before", null));
        Request request = pending.remove(key);
        Violation.check(!isPaused, "%s came during a pause", record);
        Violation.check(record.timestamp() >= key.dueMs(), "%s came early", record);
        Violation.check(
                record.header("x-delayed-until").equals("" + key.dueMs()),
                "%s was due at %d: an occurrence was lost or repeated",
                record,
                key.dueMs());
        Violation.check(
                record.headers().stream()
                        .filter(header -> header.startsWith("x-delayed-tag="))
                        .toList()
                        .equals(request.tags().stream()
                                .map(tag -> "x-delayed-tag=" + tag)
                                .toList()),
                "%s lost its tags",
                record);
        pending.headMap(key)
                .forEach((other, overtaken) -> Violation.check(
                        other.arrival() > key.arrival(), "%s has overtaken %s, or that was lost", record, overtaken));
        expect(request.id(), "delivered@" + record.offset());
        if (request.periodMs() > 0) {
            long nextMs =
                    key.dueMs() + ((record.timestamp() - key.dueMs()) / request.periodMs() + 1) * request.periodMs();
            if (nextMs <= request.untilMs()) {
                simulation.note(request.value() + " goes on at " + nextMs);
                pending.put(new Key(nextMs, arrivals++), request);
            }
        }
    }

    private void throttle() {
        if (!exists() || !simulation.hasSchedules()) {
            return;
        }
        boolean pauses = simulation.oneIn(3);
        String pace = simulation.oneIn(2) ? "-1" : "" + simulation.oneOf(List.of(2, 50));
        int change = ++settingChanges;
        isPaused &= pauses;
        simulation.note("set paused=" + pauses + " and the pace " + pace);
        onAnswer(
                broker.broker()
                        .topicAdmin()
                        .alter(
                                TOPIC,
                                before -> {
                                    var after = new HashMap<>(before);
                                    after.putAll(Map.of(PAUSED, "" + pauses, PACE, pace));
                                    return after;
                                },
                                /* validateOnly= */ false),
                (done, error) -> {
                    if (WriteOutcome.of(error) == WriteOutcome.DONE && pauses && change == settingChanges) {
                        simulation.note(TOPIC + " has been paused");
                        isPaused = true;
                    }
                });
    }

    @Override
    public void historyMayBeInexact() {
        historyIsExact = false;
    }

    @Override
    public void caughtUp(long wallMs) {
        if (!exists()) {
            return;
        }
        checkListing(wholeTopic(), request -> true);
        TAGS.forEach(tag -> checkListing(
                TimerSelection.ofTag(topicNumber(), UTF_8.encode(tag)),
                request -> request.tags().contains(tag)));
        Violation.check(pendingCount() == pending.size(), "The count differs from %s", pending);
        Violation.check(
                !broker.broker().topics().releasesOnTime(topicNumber())
                        || pending.isEmpty()
                        || pending.firstKey().dueMs() > wallMs,
                "One of %s is late or lost",
                pending);
        histories.keySet().forEach(this::checkHistory);
        if (historyIsExact && !histories.isEmpty()) {
            simulation.note("the model has compared the history");
        }
        historyIsExact = true;
    }

    private void checkListing(TimerSelection selection, Predicate<Request> isSelected) {
        List<String> listed = list(selection).stream()
                .map(timer -> valueOf(timer) + "@" + timer.dueMs())
                .toList();
        List<String> expected = pending.entrySet().stream()
                .filter(each -> isSelected.test(each.getValue()))
                .map(each -> each.getValue().value() + "@" + each.getKey().dueMs())
                .toList();
        Violation.check(
                listed.equals(expected),
                "%s are listed where %s are pending: one was lost or revived",
                listed,
                expected);
    }

    private void checkHistory(String id) {
        List<String> actual = historyOf(id);
        List<String> expected = histories.get(id);
        Violation.check(
                historyIsExact ? actual.equals(expected) : alwaysExact(actual).equals(alwaysExact(expected)),
                "The history of %s is %s instead of %s: an event was lost or invented",
                id,
                actual,
                expected);
        histories.put(id, actual);
    }

    /** Leaves out what the events say about the outcome of a cancel or a replacement. */
    private static List<String> alwaysExact(List<String> events) {
        return events.stream()
                .filter(event -> !event.startsWith("cancel"))
                .map(event -> event.replace("replaced", "scheduled"))
                .toList();
    }

    @Override
    public void finish() {
        deleteTopic();
    }
}
