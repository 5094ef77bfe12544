package io.tarry.broker.txn;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.topic.Partition;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.log.format.QueueId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One shard's part in the transactions that shard 0 coordinates. Before a transaction first writes to a partition here, the coordinator records
 * that this shard takes part. The shard then keeps its own record of the transaction, and ends it when the coordinator sends the outcome. It never
 * decides an outcome. The record stays afterwards, and fences any write or call that arrives late. Thread-safe.
 *
 * <pre>
 * ENLIST               | transactional id | V2 (1) | producer id (8) | epoch (2) | count (4) | { topic (4) | partition (4) } ... |
 * answer               | transaction |
 * CONFIRM_TRANSACTION  | transaction | shard (4) |
 * answer               | whether an outcome will be sent (1) |
 * </pre>
 */
public final class TransactionParticipant {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionParticipant.class);

    /** What the coordinator is known to have recorded for an open transaction. */
    private record Enlistment(ProducerIdentity producer, Set<QueueId> partitions) {}

    private final int shard;
    private final OutcomeWrite.Services services;
    private final MarkerWriter markers;
    private final ShardDirectory directory;

    /** By transactional id. Only the writer thread changes it. A new leader starts with none, and enlists again. */
    private final Map<String, Enlistment> enlistments = new ConcurrentHashMap<>();

    TransactionParticipant(int shard, OutcomeWrite.Services services, ShardDirectory directory) {
        this.shard = shard;
        this.services = services;
        this.markers = services.markers();
        this.directory = directory;
    }

    /** Returns what has to be {@linkplain #enlist enlisted} before a batch may be submitted, which is usually nothing. */
    public List<QueueId> missingFor(TransactionalSender txnSender, Partition partition, boolean hasIds) {
        Enlistment known = enlistments.get(txnSender.transactionalId());
        Set<QueueId> enlisted =
                known != null && known.producer().equals(txnSender.producer()) ? known.partitions() : Set.of();
        return Stream.of(
                        partition.id(),
                        hasIds ? TransactionContents.shardWithIds(shard) : TransactionContents.shard(shard),
                        TransactionContents.shard(shard))
                .filter(each -> !enlisted.contains(each))
                .toList();
    }

    /** Completes when the coordinator has recorded this shard's part, and batches that are submitted from then on will find the transaction open. */
    public CompletableFuture<?> enlist(TransactionalSender txnSender, Set<QueueId> partitions) {
        Encoder body = txnSender.write(new Encoder()).putList(partitions, (out, partition) -> partition.write(out));
        return directory.call(0, ShardCall.ENLIST, body).handle((answer, failure) -> {
            if (failure != null) {
                Throwable cause = Errors.maybeUnwrapException(failure);
                throw cause instanceof ApiException refusal && !(cause instanceof RetriableException)
                        ? refusal
                        : new NotEnoughReplicasException(
                                "The transaction's coordinator is not ready. Try again. " + cause.getMessage());
            }
            TransactionRef transaction = TransactionRef.read(answer);
            // If this write is refused, so are the batches behind it, with an error after which their producer tries
            // again.
            var unused = FunctionCommand.submitQuick(
                    services.writes(),
                    WritePriority.ESSENTIAL,
                    () -> markers.maxBytes(transaction.id()),
                    frame -> open(frame, transaction, partitions));
            return true;
        });
    }

    private boolean open(FrameBuilder frame, TransactionRef transaction, Set<QueueId> partitions) {
        TransactionMetadata known = markers.log().appended().find(transaction.id());
        int order = transaction.compareWith(known);
        if (order < 0 || (order == 0 && !requireNonNull(known).isOpen())) {
            return false;
        }
        if (order > 0) {
            supersede(frame, known, transaction.toMetadata(TransactionMetadata.State.ONGOING, frame.appendTimeMs()));
        }
        enlistments
                .computeIfAbsent(
                        transaction.id(), id -> new Enlistment(transaction.producer(), ConcurrentHashMap.newKeySet()))
                .partitions()
                .addAll(partitions);
        return true;
    }

    /**
     * Replaces the record of an earlier transaction. The coordinator begins a transaction only when the one before has ended everywhere. So if that
     * one is still open here, it was opened after its outcome, and has nothing that may commit.
     */
    private void supersede(FrameBuilder frame, @Nullable TransactionMetadata earlier, TransactionMetadata next) {
        if (earlier != null && earlier.isOpen()) {
            end(frame, earlier, /* commit= */ false, /* newEpoch= */ false);
        }
        markers.log().put(frame, next);
    }

    private void end(FrameBuilder frame, TransactionMetadata transaction, boolean commit, boolean newEpoch) {
        enlistments.remove(transaction.id());
        markers.writeMarkers(frame, transaction, commit, newEpoch);
        markers.log().put(frame, markers.ended(frame, transaction, commit, /* newEpoch= */ false));
    }

    /** Answers {@link ShardCall#APPLY_OUTCOME}, once the step is in force here. */
    @SuppressWarnings("EnumOrdinal")
    CompletableFuture<Encoder> applyOutcome(Decoder call) {
        TransactionRef transaction = TransactionRef.read(call);
        OutcomeSender.Step step = OutcomeSender.Step.values()[call.getByte()];
        boolean newEpoch = call.getByte() != 0;
        return new OutcomeWrite<>(
                        services,
                        transaction.id(),
                        /* isDecided= */ true,
                        (frame, scheduleTimers) ->
                                apply(frame, transaction, step, newEpoch, scheduleTimers) ? new Encoder(0) : null)
                .run();
    }

    /** Returns false if the staged timers have to be loaded first. */
    private boolean apply(
            FrameBuilder frame,
            TransactionRef transaction,
            OutcomeSender.Step step,
            boolean newEpoch,
            Predicate<TransactionContents> scheduleTimers) {
        TransactionMetadata known = markers.log().appended().find(transaction.id());
        int order = transaction.compareWith(known);
        boolean commit = step != OutcomeSender.Step.ABORT;
        if (order > 0) {
            // The outcome has overtaken the answer to this shard's enlisting. This record keeps that answer from
            // opening the transaction.
            supersede(
                    frame,
                    known,
                    transaction.toMetadata(
                            commit ? TransactionMetadata.State.COMMITTED : TransactionMetadata.State.ABORTED,
                            frame.appendTimeMs()));
        }
        if (order != 0 || known == null || !(known.isOpen() || known.isEnding())) {
            return true;
        }
        if (commit
                && !scheduleTimers.test(requireNonNull(
                        markers.log().appended().contentsOf(known.producer().id())))) {
            return false;
        }
        if (step != OutcomeSender.Step.SCHEDULE) {
            end(frame, known, commit, newEpoch);
        } else if (known.isOpen()) {
            enlistments.remove(known.id());
            markers.log().put(frame, known.decided(/* commit= */ true, /* newEpoch= */ false, frame.appendTimeMs()));
        }
        return true;
    }

    /**
     * Asks the coordinator about a transaction that has outlived its time-out here. If the coordinator has no outcome left to send, the transaction
     * was opened here after its end, once the fence had expired. Nothing of it may commit, so it is aborted.
     */
    void askAboutOverdue(TransactionMetadata overdue) {
        var unused = directory
                .call(
                        0,
                        ShardCall.CONFIRM_TRANSACTION,
                        TransactionRef.of(overdue).write(new Encoder()).putInt(shard))
                .thenCompose(answer -> answer.getByte() != 0
                        ? completedFuture(false)
                        : FunctionCommand.submit(
                                services.writes(),
                                WritePriority.ESSENTIAL,
                                () -> markers.maxBytes(overdue.id()),
                                frame -> {
                                    boolean isStillOpen = overdue.equals(
                                            markers.log().appended().find(overdue.id()));
                                    if (isStillOpen) {
                                        LOG.warn(
                                                "Shard {} aborts a transaction of producer {}, which the coordinator does not know.",
                                                shard,
                                                overdue.producer().id());
                                        end(frame, overdue, /* commit= */ false, /* newEpoch= */ false);
                                    }
                                    return isStillOpen;
                                }));
    }
}
