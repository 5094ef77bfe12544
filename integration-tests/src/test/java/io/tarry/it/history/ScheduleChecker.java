package io.tarry.it.history;

import io.tarry.it.history.ScheduleHistory.IdEvent;
import io.tarry.it.history.ScheduleHistory.Release;
import io.tarry.it.history.ScheduleHistory.Request;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Replays a {@link ScheduleHistory} for one id. The partition shows the order of requests and deliveries, and each must be the next event in the
 * broker's history of the id. Moves and expiries leave nothing in the partition, so they are taken from that history and checked for being allowed.
 */
final class ScheduleChecker {
    private final String id;
    private final Deque<IdEvent> events;
    private final Set<Long> movesSeen = new HashSet<>();
    private Request pending;
    private long dueMs;

    /** The time that the rule gives for the pending occurrence. It differs from the due time after a move. */
    private long ruleTimeMs;

    private ScheduleChecker(String id, List<IdEvent> events) {
        this.id = id;
        this.events = new ArrayDeque<>(events);
    }

    /** Returns the first thing that cannot have happened to each id, and the acknowledged requests that were lost. */
    static List<String> check(ScheduleHistory history) {
        var problems = new ArrayList<String>();
        var inLog = new HashSet<ScheduleHistory.Seen>();
        history.log().stream().filter(seen -> !inLog.add(seen)).forEach(seen -> problems.add(seen + " was repeated"));
        history.acknowledged().stream()
                .filter(request -> !inLog.contains(request))
                .limit(3)
                .forEach(request -> problems.add(request + " was lost"));
        history.eventsById().forEach((id, events) -> {
            try {
                new ScheduleChecker(id, events).replay(history.log());
            } catch (IllegalStateException e) {
                problems.add(id + ": " + e.getMessage());
            }
        });
        return problems;
    }

    private void replay(List<ScheduleHistory.Seen> log) {
        for (ScheduleHistory.Seen seen : log) {
            takeMovesAndExpiries();
            if (seen instanceof Request request && (id.equals(request.id()) || request.id() == null)) {
                apply(request);
            } else if (seen instanceof Release release && id.equals(release.id())) {
                check(release);
            }
        }
        require(events.isEmpty(), "nothing explains " + events.peek());
    }

    private void apply(Request request) {
        if (request.id() == null) {
            if (pending != null && request.tag().equals(pending.tag())) {
                take("cancelled", request);
                pending = null;
            }
        } else if (request.value() == null) {
            take(pending == null ? "cancel-missed" : "cancelled", request);
            pending = null;
        } else if (request.condition() != null && request.condition().equals("absent") != (pending == null)) {
            take("ignored", request);
        } else {
            dueMs = take(pending == null ? "scheduled" : "replaced", request).dueMs();
            ruleTimeMs = dueMs;
            pending = request;
        }
    }

    private void check(Release release) {
        require(pending != null && pending.value().equals(release.value()), release + " was revived or repeated");
        require(
                release.dueMs() == dueMs,
                release + " should be due at " + dueMs + ": an occurrence was skipped or doubled");
        require(release.timeMs() >= dueMs, release + " came early");
        require(pending.expireMs() == 0 || release.timeMs() <= dueMs + pending.expireMs(), release + " had expired");
        require(
                take("delivered", release).offset() == release.offset(),
                release + " has another offset in the history");
        goOnAfter(release.timeMs());
    }

    private void takeMovesAndExpiries() {
        while (!events.isEmpty()
                && Set.of("moved", "expired").contains(events.peek().name())) {
            IdEvent event = events.remove();
            require(pending != null, event + " has revived a record");
            if (event.name().equals("moved")) {
                // Each move of the workload has a step of its own.
                require(movesSeen.add(event.dueMs() - dueMs), event + " moves a record for the second time");
                dueMs = event.dueMs();
            } else {
                require(
                        pending.expireMs() > 0 && event.timeMs() > dueMs + pending.expireMs(),
                        event + " drops a record that was in time");
                goOnAfter(event.timeMs());
            }
        }
    }

    private void goOnAfter(long timeMs) {
        if (pending.periodMs() == 0) {
            pending = null;
        } else {
            ruleTimeMs += (Math.max(timeMs - ruleTimeMs, 0) / pending.periodMs() + 1) * pending.periodMs();
            dueMs = ruleTimeMs;
        }
    }

    private IdEvent take(String name, Object cause) {
        IdEvent next = events.poll();
        require(
                next != null && next.name().equals(name),
                cause + " should have the event " + name + ", and has " + next);
        return next;
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalStateException(otherwise);
        }
    }
}
