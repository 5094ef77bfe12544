package io.tarry.broker.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.store.testing.Message;
import io.tarry.store.testing.Received;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.apache.kafka.common.header.Header;

/** A record that was sent, with what a consumer must receive for it and what it did receive. */
final class SentRecord {
    /** The header that identifies a record. A header is used because tombstones have no value. */
    static final String ID = "id";

    private static final long FIRST_LEVEL_MS = 1_000;

    final SentBatch batch;
    final String id;
    final boolean isTimer;

    private final int index;
    private final Message message;
    /** Maps the time of sending to the due time. Null if the record has no delay header. */
    private final LongUnaryOperator dueMs;

    private Received received;

    SentRecord(SentBatch batch, int index, Message message, long wallMs) {
        this.batch = batch;
        this.index = index;
        this.message = message;
        this.id = new String(message.headers().get(0).value(), UTF_8);
        this.dueMs =
                message.headers().size() == 1 ? null : dueMsOf(message.headers().get(1));
        this.isTimer = dueMs != null && dueMs.applyAsLong(wallMs) > wallMs;
    }

    private static LongUnaryOperator dueMsOf(Header time) {
        long number = Long.parseLong(new String(time.value(), UTF_8));
        return switch (time.key()) {
            case "x-delay" -> sentMs -> sentMs + number;
            case "x-deliver-at" -> sentMs -> number;
            default -> sentMs -> sentMs + FIRST_LEVEL_MS;
        };
    }

    /** Null while the record is not in its partition. */
    Received received() {
        return received;
    }

    void arrivedAs(Received actual) {
        Violation.check(received == null, "%s was repeated at offset %d", this, actual.offset());
        Violation.check(
                batch.attempts.stream().anyMatch(attempt -> fits(actual, attempt)), "%s arrived as %s", this, actual);
        received = actual;
    }

    private boolean fits(Received actual, SentBatch.Attempt attempt) {
        var headers = new ArrayList<>(List.of(ID + "=" + id));
        long timestamp = message.timestamp();
        if (dueMs != null) {
            long due = dueMs.applyAsLong(attempt.wallMs());
            headers.addAll(List.of("x-delayed-until=" + due, "x-delayed-timestamp=" + timestamp));
            timestamp = Math.max(actual.timestamp(), due);
        }
        return actual.equals(new Received(actual.offset(), timestamp, message.key(), message.value(), headers));
    }

    void cutOff() {
        received = null;
    }

    long earliestDueMs() {
        long earliest = Long.MAX_VALUE;
        for (SentBatch.Attempt attempt : batch.attempts) {
            earliest = Math.min(earliest, dueMs.applyAsLong(attempt.wallMs()));
        }
        return earliest;
    }

    long latestDueMs() {
        return batch.attempts.stream()
                .mapToLong(attempt -> dueMs.applyAsLong(attempt.wallMs()))
                .max()
                .orElse(0);
    }

    /** Whether this record arrived before the other, whichever attempts stored them. */
    boolean surelyArrivedBefore(SentRecord other) {
        return batch == other.batch
                ? index < other.index
                : batch.attempts.get(batch.attempts.size() - 1).arrival()
                        < other.batch.attempts.get(0).arrival();
    }

    /** Whether this record sorts before the other by due time and then by arrival, whichever attempts stored them. */
    boolean surelySortsBefore(SentRecord other) {
        long gapMs = other.earliestDueMs() - latestDueMs();
        return gapMs > 0 || (gapMs == 0 && surelyArrivedBefore(other));
    }

    @Override
    public String toString() {
        return "record " + id + " of " + batch.partition;
    }
}
