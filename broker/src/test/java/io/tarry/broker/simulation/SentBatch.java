package io.tarry.broker.simulation;

import io.tarry.broker.produce.AppendCommand;
import io.tarry.store.testing.TestBatch;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;

/**
 * A batch that was sent, and what is known about it: it is stored, it is absent, or one of its attempts may have stored
 * it.
 */
final class SentBatch {
    private static final long UNKNOWN = Long.MAX_VALUE;

    /** One attempt to send the batch. Arrivals are numbered in the order in which they reach the writer. */
    record Attempt(int arrival, long wallMs, long tick) {}

    final ModelPartition partition;
    final TestBatch content;
    final List<SentRecord> records = new ArrayList<>();
    /** The attempts that may have stored the batch. */
    final List<Attempt> attempts = new ArrayList<>();

    private long storedAtTick = UNKNOWN;
    private long acknowledgedOffset = UNKNOWN;
    private boolean durable;

    SentBatch(ModelPartition partition, TestBatch content, long wallMs) {
        this.partition = partition;
        this.content = content;
        content.messages().forEach(message -> records.add(new SentRecord(this, records.size(), message, wallMs)));
        partition.add(this);
    }

    boolean isStored() {
        return storedAtTick != UNKNOWN;
    }

    boolean wasStoredBefore(long tick) {
        return storedAtTick < tick;
    }

    boolean isAbsent() {
        return attempts.isEmpty();
    }

    void sent(Attempt attempt) {
        if (!isStored()) {
            attempts.add(attempt);
        }
    }

    void acknowledged(long baseOffset, long tick) {
        Violation.check(
                acknowledgedOffset == UNKNOWN || acknowledgedOffset == baseOffset,
                "%s got two different answers",
                this);
        acknowledgedOffset = baseOffset;
        seen(tick);
    }

    void refused(Attempt attempt, Throwable error) {
        Violation.check(
                !(error instanceof OutOfOrderSequenceException) || attempts.contains(attempt),
                "%s is stored, but was not recognised as a duplicate",
                this);
        attempts.remove(attempt);
        partition.batchChanged();
    }

    void seen(long tick) {
        storedAtTick = Math.min(storedAtTick, tick);
        partition.batchChanged();
    }

    /** Checks that a stored batch has all its immediate records in the partition, at the acknowledged offset. */
    void checkWhole() {
        if (!isStored()) {
            return;
        }
        Violation.check(!isAbsent(), "%s was refused, and stored too", this);
        boolean holds = false;
        for (SentRecord record : records) {
            Violation.check(record.isTimer || record.received() != null, "%s was lost from a stored batch", record);
            holds |= record.isTimer;
        }
        long offset = holds ? AppendCommand.DELAYED : records.get(0).received().offset();
        Violation.check(
                acknowledgedOffset == UNKNOWN || acknowledgedOffset == offset, "%s was told a false offset", this);
    }

    void flushed() {
        durable = isStored();
    }

    void unflushedMayBeLost() {
        if (!durable) {
            storedAtTick = UNKNOWN;
            acknowledgedOffset = UNKNOWN;
        }
    }

    /**
     * Decides after a restart whether the batch was stored. That stays unknown if all its records are pending timers,
     * which cannot be observed.
     */
    void recovered(long tick) {
        if (records.stream().anyMatch(record -> record.received() != null)) {
            seen(tick);
        } else if (!isStored() && records.stream().anyMatch(record -> !record.isTimer)) {
            attempts.clear();
        }
    }

    @Override
    public String toString() {
        String sender = content.producerId() < 0 ? "" : " of producer " + content.producerId();
        return "batch "
                + records.stream()
                        .map(record -> record.id + (record.isTimer ? "*" : ""))
                        .toList() + sender + " for " + partition;
    }
}
