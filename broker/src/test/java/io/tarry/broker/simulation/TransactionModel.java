package io.tarry.broker.simulation;

import io.tarry.broker.testing.Fetched;
import io.tarry.broker.topic.Partition;
import io.tarry.store.testing.Received;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;

/** Tracks the known outcome of each transaction, and checks that the partitions agree with it. */
final class TransactionModel {
    /** One transaction. */
    static final class Attempt {
        final List<Written> records = new ArrayList<>();

        /** How many commit requests for this transaction may have taken effect. */
        int possibleCommits;

        boolean committed;
        boolean durable;
    }

    /** One record. Only one producer writes a key, so the numbers of its records are in the order of their offsets. */
    static final class Written {
        final Attempt attempt;
        final int number;
        final TopicPartition partition;
        final String key;
        final long delayMs;
        long latestDueMs;

        Written(Attempt attempt, int number, TopicPartition partition, String key, long delayMs) {
            this.attempt = attempt;
            this.number = number;
            this.partition = partition;
            this.key = key;
            this.delayMs = delayMs;
        }

        @Override
        public String toString() {
            return "transactional record " + number + " of " + partition;
        }
    }

    /** A partition at one moment: the offset of each record, and those that a {@code read_committed} consumer gets. */
    private record View(Map<Written, Long> offsets, Set<Written> visible, long stableOffset, boolean compacted) {}

    private final Simulation simulation;
    private final List<Written> records = new ArrayList<>();

    TransactionModel(Simulation simulation) {
        this.simulation = simulation;
    }

    Written add(Attempt attempt, TopicPartition partition, String key, long delayMs) {
        var record = new Written(attempt, records.size(), partition, key, delayMs);
        records.add(record);
        attempt.records.add(record);
        return record;
    }

    void flushed() {
        records.forEach(record -> record.attempt.durable |= record.attempt.committed);
    }

    void unflushedMayBeLost() {
        records.forEach(record -> record.attempt.committed &= record.attempt.durable);
    }

    /** Reads everything. A committed record that was due by the given time must have arrived. */
    void check(long releasedUpToMs) {
        var views = new HashMap<TopicPartition, View>();
        records.forEach(record -> views.computeIfAbsent(record.partition, this::observe));
        for (Written record : records) {
            if (views.get(record.partition).visible().contains(record)) {
                Violation.check(record.attempt.possibleCommits > 0, "%s can be read, and was never committed", record);
                record.attempt.committed = true;
            }
        }
        for (Written record : records) {
            if (record.attempt.committed && (record.delayMs == 0 || record.latestDueMs <= releasedUpToMs)) {
                checkPresent(record, views.get(record.partition));
            }
        }
    }

    private void checkPresent(Written record, View view) {
        Long offset = view.offsets().get(record);
        if (offset != null) {
            Violation.check(
                    offset >= view.stableOffset() || view.visible().contains(record),
                    "%s is committed, and hidden",
                    record);
        } else {
            Violation.check(
                    view.compacted()
                            && view.visible().stream()
                                    .anyMatch(later -> later.key.equals(record.key) && later.number > record.number),
                    "%s is committed, and was lost",
                    record);
        }
    }

    private View observe(TopicPartition id) {
        Partition partition = simulation.broker.partition(id.topic(), id.partition());
        var offsets = new HashMap<Written, Long>();
        for (Received received : read(id, partition.endOffset(), /* committedOnly= */ false)) {
            Written record = records.get(Integer.parseInt(received.value()));
            Violation.check(offsets.put(record, received.offset()) == null, "%s was repeated", record);
            Violation.check(
                    record.delayMs == 0 || record.attempt.possibleCommits > 0,
                    "%s was released without a commit",
                    record);
        }
        Set<Written> visible = read(id, partition.stableOffset(), /* committedOnly= */ true).stream()
                .map(received -> records.get(Integer.parseInt(received.value())))
                .collect(Collectors.toSet());
        return new View(
                offsets,
                visible,
                partition.stableOffset(),
                partition.topic().policy().cleanup().compacts());
    }

    /**
     * Reads a partition. Committed reads use random fetch sizes, so that responses begin and end inside transactions.
     */
    private List<Received> read(TopicPartition id, long endOffset, boolean committedOnly) {
        var found = new ArrayList<Received>();
        for (long offset = 0; offset < endOffset; ) {
            Fetched fetched = committedOnly
                    ? simulation.broker.peekCommitted(
                            id.topic(), id.partition(), offset, (int) simulation.anyMagnitudeUpTo(100_000))
                    : simulation.broker.peek(id.topic(), id.partition(), offset);
            Violation.check(
                    fetched.nextOffset() > offset,
                    "%s has lost offset %d: a fetch gives %s",
                    id,
                    offset,
                    fetched.error());
            found.addAll(fetched.records());
            offset = fetched.nextOffset();
        }
        return found;
    }
}
