package io.tarry.broker.txn;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.config.TransactionsConfig;
import io.tarry.broker.topic.Partition;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.LeaderState;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.folder.WritePriority;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Aborts transactions that exceed their time-out, and removes transactional ids that have expired. This agent's thread
 * only schedules {@link #sweep}, and the writer thread owns everything else. Under a steady stream of short
 * transactions, the agent wakes only once per time-out.
 */
final class TransactionTimeouts extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionTimeouts.class);

    /** How soon to try again if the store refuses an abort. */
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(1);

    private final WriteQueue writes;
    private final LeaderState leadership;
    private final MarkerWriter markers;
    private final Clock clock;
    private final TransactionsConfig config;
    private final long originNs;
    private final @Nullable TransactionParticipant participant;
    private final Map<String, Long> deadlineNsById = new HashMap<>();
    private boolean swept;
    private long nextExpiryNs;
    private volatile long alarmNs;

    /** The participant is null on the coordinator. Any other shard leaves an overdue transaction to the coordinator. */
    TransactionTimeouts(
            @Nullable TransactionParticipant participant,
            WriteQueue writes,
            LeaderState leadership,
            MarkerWriter markers,
            Clock clock,
            TransactionsConfig config) {
        this.participant = participant;
        this.writes = writes;
        this.leadership = leadership;
        this.markers = markers;
        this.clock = clock;
        this.config = config;
        this.originNs = clock.monotonicNs();
    }

    /** Updates a transaction's deadline. Called for each change to a transactional id, as it is appended. */
    void note(TransactionMetadata transaction) {
        if (!transaction.isOpen()) {
            deadlineNsById.remove(transaction.id());
            return;
        }
        long deadlineNs = nowNs() + TimeUnit.MILLISECONDS.toNanos(transaction.timeoutMs());
        deadlineNsById.put(transaction.id(), deadlineNs);
        if (deadlineNs < alarmNs) {
            setAlarm(deadlineNs);
        }
    }

    @Override
    public long work() {
        long alarm = leadership.isLeading() ? alarmNs : IDLE;
        if (alarm > nowNs()) {
            return alarm == IDLE ? IDLE : Math.max(alarm - nowNs(), BUSY);
        }
        alarmNs = IDLE; // This may overwrite an earlier alarm, but the sweep sets that alarm again.
        var unused = writes.onWriter(this::sweep);
        return IDLE;
    }

    private void sweep() {
        long nowNs = nowNs();
        if (!swept) {
            swept = true;
            resumeAfterElection(nowNs);
        }
        if (nowNs >= nextExpiryNs) {
            nextExpiryNs = nowNs + TimeUnit.MILLISECONDS.toNanos(config.expiryCheckIntervalMs());
            table().all().stream()
                    .filter(each -> hasExpired(each, clock.wallMs()))
                    .forEach(each -> expire(each.id()));
        }
        long nextNs = nextExpiryNs;
        for (Map.Entry<String, Long> deadline : deadlineNsById.entrySet()) {
            if (deadline.getValue() <= nowNs) {
                deadline.setValue(nowNs + RETRY_NS);
                timeOut(requireNonNull(table().find(deadline.getKey())));
            }
            nextNs = Math.min(nextNs, deadline.getValue());
        }
        setAlarm(nextNs);
    }

    /**
     * Sets the deadlines of the transactions that were open when this node became the leader. Their age must come from
     * the wall clock, because the monotonic clock does not survive a restart. Even if the wall clock has stepped back,
     * a transaction gets at most one more full time-out.
     */
    private void resumeAfterElection(long nowNs) {
        for (TransactionMetadata transaction : table().all()) {
            if (transaction.isOpen()) {
                long ageMs = Math.max(clock.wallMs() - transaction.startMs(), 0);
                deadlineNsById.putIfAbsent(
                        transaction.id(), nowNs + TimeUnit.MILLISECONDS.toNanos(transaction.timeoutMs() - ageMs));
            }
        }
        markers.topics().all().forEach(topic -> topic.partitions().forEach(this::abortOrphans));
    }

    /**
     * Aborts records whose transaction is unknown, because a repair removed the frame that began or ended it. They
     * would otherwise block {@code read_committed} consumers for ever.
     */
    private void abortOrphans(Partition partition) {
        if (partition.stableOffset() == partition.endOffset()) {
            return;
        }
        for (long producerId : partition.producers().appendedTransactions().producerIds()) {
            var unused = FunctionCommand.submit(writes, (int) MarkerWriter.maxBytes("", 1), frame -> {
                boolean orphaned = partition.producers().appendedTransactions().firstOffsetOf(producerId) >= 0
                        && !table().includes(producerId, partition.id());
                if (orphaned) {
                    LOG.warn(
                            "Aborting a transaction of producer {} in {}, whose outcome is lost.",
                            producerId,
                            partition);
                    markers.writeMarkers(
                            frame,
                            List.of(partition.id()),
                            new ProducerIdentity(producerId, (short) 0),
                            /* commit= */ false);
                }
                return orphaned;
            });
        }
    }

    private void timeOut(TransactionMetadata overdue) {
        if (participant != null) {
            participant.askAboutOverdue(overdue);
            return;
        }
        var unused =
                FunctionCommand.submit(writes, WritePriority.ESSENTIAL, () -> markers.maxBytes(overdue.id()), frame -> {
                    boolean stillOpen = overdue.equals(table().find(overdue.id()));
                    if (stillOpen) {
                        LOG.info(
                                "Aborting the transaction of producer {}, which has outlived its transaction.timeout.ms of {}.",
                                overdue.producer().id(),
                                overdue.timeoutMs());
                        markers.log()
                                .put(frame, markers.end(frame, overdue, /* commit= */ false, /* newEpoch= */ true));
                    }
                    return stillOpen;
                });
    }

    private void expire(String id) {
        var unused = FunctionCommand.submit(writes, TransactionMetadata.maxEntryBytes(id), frame -> {
            TransactionMetadata transaction = table().find(id);
            if (transaction != null && hasExpired(transaction, frame.appendTimeMs())) {
                markers.log().put(frame, transaction.ended(TransactionMetadata.State.EXPIRED, frame.appendTimeMs()));
            }
            return id;
        });
    }

    private boolean hasExpired(TransactionMetadata transaction, long nowMs) {
        return !transaction.isOpen()
                && !transaction.isEnding()
                && nowMs - transaction.changedMs() >= config.idExpiryMs();
    }

    private void setAlarm(long atNs) {
        alarmNs = atNs;
        wake();
    }

    private TransactionTable table() {
        return markers.log().appended();
    }

    private long nowNs() {
        return clock.monotonicNs() - originNs;
    }
}
