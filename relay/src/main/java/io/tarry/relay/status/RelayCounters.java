package io.tarry.relay.status;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The relay's totals since the process started. They belong to the node, so they outlive a change of leader. Thread-safe. */
public final class RelayCounters {

    private static final Logger LOG = LoggerFactory.getLogger(RelayCounters.class);

    private static final int MAX_INCIDENTS = 20;

    private final LongAdder taken = new LongAdder();
    private final LongAdder forwarded = new LongAdder();
    private final LongAdder deadLetters = new LongAdder();
    private final LongAdder errors = new LongAdder();
    private final LongAdder gaps = new LongAdder();
    private final LongAdder mismatches = new LongAdder();
    private final Deque<RelayStatus.Problem> incidents = new ArrayDeque<>();

    public void noteTaken(long records) {
        taken.add(records);
    }

    public void noteForwarded(long records) {
        forwarded.add(records);
    }

    public void noteDeadLetters(long records) {
        deadLetters.add(records);
    }

    void noteError() {
        errors.increment();
    }

    /** Reports that records were deleted before the relay had read them. */
    public void noteGap(long nowMs, String message) {
        gaps.increment();
        noteIncident(nowMs, message);
    }

    /** Reports that Kafka remembers work of the relay that this log does not, as it does after a backup is restored. */
    public void noteMismatch(long nowMs, String message) {
        mismatches.increment();
        noteIncident(nowMs, message);
    }

    private synchronized void noteIncident(long nowMs, String message) {
        LOG.error("{}", message);
        if (incidents.size() == MAX_INCIDENTS) {
            incidents.removeLast();
        }
        incidents.addFirst(new RelayStatus.Problem(nowMs, message));
    }

    /** Returns the number of records that were taken from the inbox. */
    public long takenRecords() {
        return taken.sum();
    }

    /** Returns the number of records that reached their target. */
    public long forwardedRecords() {
        return forwarded.sum();
    }

    /** Returns the number of records that reached the dead-letter topic. */
    public long deadLetters() {
        return deadLetters.sum();
    }

    public long errors() {
        return errors.sum();
    }

    public long gaps() {
        return gaps.sum();
    }

    public long mismatches() {
        return mismatches.sum();
    }

    /** Returns the latest gaps and mismatches, newest first. */
    public synchronized List<RelayStatus.Problem> incidents() {
        return List.copyOf(incidents);
    }
}
