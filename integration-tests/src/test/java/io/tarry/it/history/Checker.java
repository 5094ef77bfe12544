package io.tarry.it.history;

import io.tarry.it.history.History.Attempt;
import io.tarry.it.history.History.Outcome;
import io.tarry.it.history.History.Read;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.AcknowledgeType;

/** Finds what cannot have happened in a {@link History}. */
final class Checker {
    enum Anomaly {
        /** A commit was acknowledged, but one of its values is missing in the end. */
        LOST_WRITE,
        /** A consumer got a value that nobody tried to commit. */
        ABORTED_READ,
        /** Of one transaction's values, some are there in the end and some are not. */
        TORN_TRANSACTION,
        /** A value lies at two offsets. */
        DUPLICATE,
        /** A consumer got a record that is not at that offset in the end. */
        UNSTABLE_READ,
        /** The group's offsets say that a record was processed, or was not, and the transactions say otherwise. */
        OFFSET_DISAGREES,
        /** A share group was given a record that it had been told was accepted or rejected. */
        REDELIVERED_JOB,
        /** A share group is done with a record that nobody accepted, and that has no dead letter. */
        LOST_JOB,
        /** A record has two dead letters. */
        REPEATED_LETTER
    }

    private static final int MAX_EXAMPLES = 20;

    private final History history;
    private final Set<String> present;
    private final Map<Anomaly, List<Object>> found = new EnumMap<>(Anomaly.class);

    private Checker(History history) {
        this.history = history;
        this.present = history.finalReads().stream().map(Read::value).collect(Collectors.toSet());
    }

    /** A few examples of each anomaly that there is. */
    static Map<Anomaly, List<Object>> check(History history) {
        var checker = new Checker(history);
        checker.checkWrites();
        checker.checkReads();
        checker.checkOffsets();
        checker.checkJobs();
        return checker.found;
    }

    private void checkWrites() {
        for (Attempt attempt : history.attempts()) {
            if (!present.containsAll(attempt.written())) {
                report(attempt.outcome() == Outcome.COMMITTED, Anomaly.LOST_WRITE, attempt);
                report(tookEffect(attempt), Anomaly.TORN_TRANSACTION, attempt);
            }
        }
    }

    private void checkReads() {
        Set<String> maybeCommitted = history.attempts().stream()
                .filter(attempt -> attempt.outcome() != Outcome.ABORTED)
                .flatMap(attempt -> attempt.written().stream())
                .collect(Collectors.toSet());
        var lasting = new HashSet<>(history.finalReads());
        var firstReads = new HashMap<String, Read>();
        Stream.of(history.finalReads(), history.liveReads())
                .flatMap(List::stream)
                .forEach(read -> {
                    report(!maybeCommitted.contains(read.value()), Anomaly.ABORTED_READ, read);
                    Read first = firstReads.computeIfAbsent(read.value(), value -> read);
                    report(!first.equals(read), Anomaly.DUPLICATE, List.of(first, read));
                    report(!lasting.contains(read), Anomaly.UNSTABLE_READ, read);
                });
    }

    /**
     * Each record below the group's offset was consumed by exactly one transaction that took effect, and no other was.
     */
    private void checkOffsets() {
        Map<Read, Long> timesProcessed = history.attempts().stream()
                .filter(this::tookEffect)
                .flatMap(attempt -> attempt.consumed().stream())
                .collect(Collectors.groupingBy(read -> read, Collectors.counting()));
        for (Read read : history.finalReads()) {
            long expected = read.offset() < history.committedOffsets().getOrDefault(read.partition(), 0L) ? 1 : 0;
            report(timesProcessed.getOrDefault(read, 0L) != expected, Anomaly.OFFSET_DISAGREES, read);
        }
    }

    private void checkJobs() {
        History.Jobs jobs = history.jobs();
        var settled = new HashSet<Read>();
        jobs.deadLetters().forEach(letter -> report(!settled.add(letter), Anomaly.REPEATED_LETTER, letter));
        Map<Read, Long> finishedAt = jobs.deliveries().stream()
                .filter(delivery -> delivery.answer() != AcknowledgeType.RELEASE)
                .collect(Collectors.toMap(History.Delivery::job, History.Delivery::confirmedTick, Math::min));
        for (History.Delivery delivery : jobs.deliveries()) {
            report(
                    delivery.workerStartTick() > finishedAt.getOrDefault(delivery.job(), Long.MAX_VALUE),
                    Anomaly.REDELIVERED_JOB,
                    delivery);
            if (delivery.answer() == AcknowledgeType.ACCEPT) {
                settled.add(delivery.job());
            }
        }
        for (Read read : history.finalReads()) {
            report(read.partition().topic().equals(jobs.topic()) && !settled.contains(read), Anomaly.LOST_JOB, read);
        }
    }

    private boolean tookEffect(Attempt attempt) {
        return attempt.written().stream().anyMatch(present::contains);
    }

    private void report(boolean occurs, Anomaly anomaly, Object example) {
        if (occurs && found.computeIfAbsent(anomaly, first -> new ArrayList<>()).size() < MAX_EXAMPLES) {
            found.get(anomaly).add(example);
        }
    }
}
