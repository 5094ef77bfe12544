package io.tarry.broker.simulation;

import static io.tarry.store.testing.Message.message;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.scheduler.admin.TimerEdit;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/**
 * Has an operator move, release and cancel records in bulk, while a producer replaces and cancels them and some of them expire. The model cannot
 * see when an edit takes effect, so it keeps every state that a record may be in until a listing shows which one it is.
 */
final class EditedTimers extends MarkedTopic {
    static final String TOPIC = "edited";

    private static final String TAG = "campaign";
    private static final int IDS = 5;

    /** The last record of an id, if it has not been delivered or cancelled by its producer. */
    private static final class Current {
        final String value;
        final long expireMs;

        /** The due times that it may have. It has several if it is spread, or while a move is in doubt. */
        Set<Long> dueTimes;

        /** The earliest of all the due times that it may have had. */
        long earliestDueMs = Long.MAX_VALUE / 2;

        boolean mayBeCancelled;
        boolean mayBeReleased;

        Current(String value, Set<Long> dueTimes, long expireMs) {
            this.value = value;
            this.dueTimes = dueTimes;
            this.expireMs = expireMs;
        }
    }

    private final Map<String, Current> byId = new TreeMap<>();

    /** The edit that has not been answered. It may still reach records that arrive after it was asked for. */
    private TimerEdit running;

    private long latestWallMs;

    EditedTimers(Simulation simulation) {
        super(simulation, TOPIC);
    }

    @Override
    public void offer(Actions actions) {
        actions.sometimes(12, this::send);
        actions.sometimes(6, this::edit);
    }

    private void send() {
        if (!simulation.hasSchedules() || !existsOrCreate()) {
            return;
        }
        String id = "id" + simulation.random.nextInt(IDS);
        if (simulation.oneIn(4)) {
            send(
                    "the cancel of " + id,
                    Stream.of(message(null).withHeader("x-delay-cancel", id)),
                    () -> byId.remove(id));
            return;
        }
        String value = newValue();
        long dueMs = broker.nowMs() + simulation.anyMagnitudeUpTo(simulation.oneIn(2) ? 1000 : 600_000);
        long spreadMs = simulation.random.nextInt(4);
        long expireMs = simulation.oneIn(2) ? simulation.anyMagnitudeUpTo(10_000) : Integer.MAX_VALUE;
        Message record = message(value)
                .withHeader("x-delay-id", id)
                .withHeader("x-delay-tag", TAG)
                .withHeader("x-deliver-at", "" + dueMs)
                .withHeader("x-delay-spread", "" + spreadMs)
                .withHeader("x-delay-expire", "" + expireMs);
        send(record, Stream.of(record), () -> {
            var current = new Current(
                    value,
                    LongStream.rangeClosed(dueMs, dueMs + spreadMs).boxed().collect(Collectors.toSet()),
                    expireMs);
            byId.put(id, current);
            if (running != null) {
                allow(running, current);
            }
        });
    }

    private void edit() {
        if (!exists() || running != null) {
            return;
        }
        long stepMs = simulation.anyMagnitudeUpTo(60_000) * (simulation.oneIn(3) ? -1 : 1);
        TimerEdit move = new TimerEdit.Move(dueMs -> dueMs + stepMs, Long.MAX_VALUE);
        TimerEdit edit = simulation.oneOf(List.of(move, move, new TimerEdit.Release(), new TimerEdit.Cancel()));
        simulation.note(edit.getClass().getSimpleName() + " everything in " + TOPIC + ", with a step of " + stepMs);
        var before = new IdentityHashMap<Current, Set<Long>>();
        byId.values().forEach(current -> before.put(current, current.dueTimes));
        byId.values().forEach(current -> allow(edit, current));
        running = edit;
        TimerSelection selection =
                simulation.oneIn(2) ? wholeTopic() : TimerSelection.ofTag(topicNumber(), UTF_8.encode(TAG));
        onAnswer(timers().edit(selection, edit, null, /* dryRun= */ false), (page, error) -> {
            WriteOutcome outcome = WriteOutcome.of(error);
            if (outcome == WriteOutcome.DONE) {
                require(edit, before);
            }
            running = outcome == WriteOutcome.UNKNOWN ? edit : null;
        });
    }

    private static void allow(TimerEdit edit, Current current) {
        current.mayBeCancelled |= edit instanceof TimerEdit.Cancel;
        current.mayBeReleased |= edit instanceof TimerEdit.Release;
        if (edit instanceof TimerEdit.Move move) {
            current.dueTimes = Stream.concat(current.dueTimes.stream(), moved(current.dueTimes, move).stream())
                    .collect(Collectors.toSet());
        }
    }

    /** An edit that has been answered has reached every record that was pending when it was asked for. */
    private void require(TimerEdit edit, Map<Current, Set<Long>> before) {
        if (edit instanceof TimerEdit.Move move) {
            before.forEach((current, dueTimes) -> current.dueTimes = moved(dueTimes, move));
            simulation.note(before.isEmpty() ? "there was nothing to move" : "everything was moved");
        } else {
            byId.values()
                    .removeIf(current ->
                            before.containsKey(current) && (current.mayBeCancelled || mayHaveExpired(current)));
            Violation.check(
                    byId.values().stream().noneMatch(before::containsKey),
                    "A record that an operator released was lost");
        }
    }

    private static Set<Long> moved(Set<Long> dueTimes, TimerEdit.Move move) {
        return dueTimes.stream().map(move.newDueMs()::applyAsLong).collect(Collectors.toSet());
    }

    private boolean mayHaveExpired(Current current) {
        return current.earliestDueMs + current.expireMs < latestWallMs;
    }

    @Override
    void beforeReading() {
        latestWallMs = Math.max(latestWallMs, broker.nowMs());
        byId.values()
                .forEach(current ->
                        current.earliestDueMs = Math.min(current.earliestDueMs, Collections.min(current.dueTimes)));
    }

    @Override
    void seeRelease(Received record) {
        Current current = byId.remove(record.header("x-delayed-id"));
        Violation.check(current != null && current.value.equals(record.value()), "%s was revived or repeated", record);
        long dueMs = Long.parseLong(record.header("x-delayed-until"));
        Violation.check(
                current.dueTimes.contains(dueMs),
                "%s is not due at one of %s: a move was lost or repeated",
                record,
                current.dueTimes);
        Violation.check(
                current.mayBeReleased
                        || (record.timestamp() >= dueMs && record.timestamp() <= dueMs + current.expireMs),
                "%s came early, or had expired",
                record);
    }

    @Override
    public void recovered() {
        super.recovered();
        running = null;
    }

    @Override
    public void caughtUp(long wallMs) {
        if (!exists()) {
            return;
        }
        running = null;
        Map<String, TimerEntry> listed =
                list(wholeTopic()).stream().collect(Collectors.toMap(timer -> Utils.utf8(timer.id()), timer -> timer));
        byId.entrySet()
                .removeIf(each -> !listed.containsKey(each.getKey())
                        && (each.getValue().mayBeCancelled || mayHaveExpired(each.getValue())));
        Violation.check(
                listed.keySet().equals(byId.keySet()) && pendingCount() == byId.size(),
                "%s are listed where %s are pending: one was lost or revived",
                listed.keySet(),
                byId.keySet());
        listed.forEach((id, timer) -> {
            Current current = byId.get(id);
            Violation.check(
                    valueOf(timer).equals(current.value) && current.dueTimes.contains(timer.dueMs()),
                    "A move or a replacement of %s was lost or repeated",
                    id);
            Violation.check(timer.dueMs() > wallMs, "%s is late or lost", current.value);
            byId.put(id, new Current(current.value, Set.of(timer.dueMs()), current.expireMs));
            List<String> history = historyOf(id);
            Violation.check(
                    Set.of("scheduled", "replaced", "moved").contains(history.get(history.size() - 1)),
                    "%s is pending, but an event of %s was lost",
                    id,
                    history);
        });
    }

    @Override
    public void finish() {
        deleteTopic();
    }
}
