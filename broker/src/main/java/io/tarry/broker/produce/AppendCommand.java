package io.tarry.broker.produce;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.producer.ProducerHistory;
import io.tarry.broker.producer.ProducerStates;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.TransactionParticipant;
import io.tarry.broker.txn.TransactionVerifier;
import io.tarry.broker.txn.TransactionalSender;
import io.tarry.scheduler.Scheduler;
import io.tarry.scheduler.accept.CancelBacklog;
import io.tarry.scheduler.accept.IdStates;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteErrors;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.key.KeyIndex;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.log.format.QueueId;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The command that stores one validated batch. Its immediate records, its timers and cancels, and its sequence numbers
 * all go in one frame. After it is submitted, the writer thread owns it.
 */
public final class AppendCommand implements WriteCommand {
    /**
     * Reported in place of the base offset if some of the batch's records were not appended to the partition, because
     * they are timers or cancels.
     */
    public static final long DELAYED = ProducerHistory.DELAYED;

    /** Receives the outcome exactly once, usually on the writer thread. */
    public interface Listener {
        void stored(long baseOffset, long logAppendTimeMs);

        void failed(ApiException error);
    }

    private final Partition partition;
    /** Null unless the batch is transactional. */
    private final @Nullable TransactionalSender txnSender;

    private final Scheduler scheduler;
    private final TransactionVerifier verifier;
    private final KeyIndex keyIndex;
    private final AppendLimits limits;
    private final int maxBytes;
    private final WritePriority priority;

    /**
     * The bytes that the batch's cancels and timer ids take in the scheduler's {@link CancelBacklog}. This is 0 for a
     * transactional batch, which is counted when its transaction commits.
     */
    private final long idBytes;

    private boolean hasReservedIdBytes;

    // These two fields are set only for a batch that needs a lookup.
    private @Nullable IdStates states;
    private @Nullable CompletableFuture<Boolean> decided;

    /**
     * Set to null once the command is decided, so that the batch's memory is free while the command waits to commit.
     */
    private @Nullable ValidatedBatch validated;

    /** Null once it has been called. */
    private @Nullable Listener listener;

    private boolean acknowledgesAtLeader;
    private long baseOffset;
    private long logAppendTimeMs;
    private @Nullable ApiException error;

    AppendCommand(
            Partition partition,
            ValidatedBatch validated,
            @Nullable TransactionalSender txnSender,
            Scheduler scheduler,
            TransactionVerifier verifier,
            KeyIndex keyIndex,
            AppendLimits limits,
            Listener listener) {
        this.limits = limits;
        this.txnSender = txnSender;
        this.verifier = verifier;
        this.keyIndex = keyIndex;
        this.partition = partition;
        this.validated = validated;
        this.scheduler = scheduler;
        this.listener = listener;
        this.maxBytes =
                validated.maxEntryBytes() + (txnSender == null ? 0 : TransactionVerifier.maxEntryBytes(txnSender));
        this.priority = validated.priority();
        this.idBytes = txnSender == null && validated.timers() != null
                ? validated.timers().idBytes()
                : 0;
    }

    /**
     * In a cluster, notifies the listener as soon as the leader has appended the batch, without waiting for a majority.
     * Has no effect on a batch with timers or cancels.
     */
    public void acknowledgeAtLeader() {
        acknowledgesAtLeader = requireNonNull(validated).timers() == null;
    }

    /** Releases the batch's memory. Call this for a command that will not be submitted. */
    public void discard() {
        if (validated != null) {
            validated.release().run();
            validated = null;
        }
        if (decided != null) {
            states = null;
            decided.complete(true);
        }
    }

    Partition partition() {
        return partition;
    }

    boolean hasTimers() {
        TimerBatch timers = requireNonNull(validated).timers();
        return timers != null && timers.hasTimers();
    }

    long idBytes() {
        return idBytes;
    }

    /**
     * Notes that the cancel backlog has admitted the {@link #idBytes}, which this command must release when it ends.
     */
    void admitted() {
        hasReservedIdBytes = idBytes > 0;
    }

    private void releaseIdBytes() {
        if (hasReservedIdBytes) {
            hasReservedIdBytes = false;
            scheduler.cancelBacklog().release(idBytes);
        }
    }

    /** Adds what the batch's transaction has yet to enlist to the given sets, by its sender. */
    void collectEnlistments(TransactionParticipant participant, Map<TransactionalSender, Set<QueueId>> into) {
        if (txnSender != null) {
            TimerBatch timers = requireNonNull(validated).timers();
            for (QueueId missing :
                    participant.missingFor(txnSender, partition, timers != null && timers.idBytes() > 0)) {
                into.computeIfAbsent(txnSender, first -> new LinkedHashSet<>()).add(missing);
            }
        }
    }

    /** See {@link Scheduler#needsLookup}. */
    boolean needsLookup() {
        TimerBatch timers = requireNonNull(validated).timers();
        return timers != null && scheduler.needsLookup(partition.topic().number(), timers);
    }

    /** Returns the timers whose conditions this command decides. Those of a transaction are decided when it commits. */
    List<TimerEntry> conditionalTimers() {
        TimerBatch timers = requireNonNull(validated).timers();
        return timers == null || txnSender != null ? List.of() : TimerBatch.conditionalTimersOf(timers.toBuffer());
    }

    /** Gives the command the result of the lookup. The future completes when the command no longer needs it. */
    CompletableFuture<?> useStates(IdStates found) {
        states = found;
        decided = new CompletableFuture<>();
        return decided;
    }

    /** Ends a command that will not be submitted, because its lookup has failed or its transaction could not be enlisted. */
    void abandon(Throwable cause) {
        limits.noteRefused(requireNonNull(validated).sender());
        discard();
        releaseIdBytes();
        fail(
                cause instanceof ApiException refusal
                        ? refusal
                        : new KafkaStorageException("The batch's ids cannot be looked up: " + cause.getMessage()));
    }

    @Override
    public int maxBytes() {
        return maxBytes;
    }

    @Override
    public boolean isQuick() {
        return true;
    }

    @Override
    public WritePriority priority() {
        return priority;
    }

    @Override
    public void decide(FrameBuilder frame) {
        try {
            check(frame);
            append(frame);
        } catch (ApiException e) {
            error = e;
        }
        discard();
    }

    /** Throws an {@link ApiException} if the batch is refused. It changes nothing. */
    void check(FrameBuilder frame) {
        ValidatedBatch validated = requireNonNull(this.validated);
        if (!partition.acceptsWrites()) {
            throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception();
        }
        TimerBatch timers = validated.timers();
        ProducerBatch sender = validated.sender();
        if (sender != null) {
            checkTransaction(sender, timers, frame.appendTimeMs());
        }
        limits.check(partition, sender, timers, frame.appendTimeMs());
        if (timers != null
                && timers.hasConditions()
                && txnSender == null
                && !scheduler.bringUpToDate(requireNonNull(states))) {
            limits.noteRefused(sender);
            throw new TimeoutException(
                    "Too many ids changed while this batch's conditions were looked up. Send it again.");
        }
    }

    /** Adds the entries of a batch that has passed {@link #check}. */
    void append(FrameBuilder frame) {
        ValidatedBatch validated = requireNonNull(this.validated);
        TimerBatch timers = validated.timers();
        ProducerBatch sender = validated.sender();
        baseOffset = validated.isWhole() ? partition.appendedEndOffset() : DELAYED;
        logAppendTimeMs = validated.logAppendTimeMs();
        frame.beginChanges();
        ProducerHistory.Stored firstCopy =
                sender == null ? null : partition.producers().admit(sender, baseOffset, frame.appendTimeMs());
        if (firstCopy != null) {
            baseOffset = firstCopy.baseOffset();
            // Kafka returns this for a retry, whatever the timestamp type.
            logAppendTimeMs = firstCopy.batch().timestamp();
            return;
        }
        if (timers != null) {
            timers.setBaseOffset(partition.appendedEndOffset());
        }
        if (txnSender != null) {
            verifier.addBatch(frame, txnSender, partition, timers);
        }
        if (validated.keys() != null) {
            keyIndex.offer(frame, validated.keys());
        }
        for (int i = 0; i < validated.batches().size(); i++) {
            partition.append(frame, validated.batches().get(i));
        }
        if (timers != null) {
            if (txnSender == null) {
                scheduler.schedule(frame, partition.topic().number(), timers, states);
            }
            partition.countTowardsFlush(frame, timers.count());
        }
        if (validated.needsSequenceEntry()) {
            partition.appendSequence(frame, requireNonNull(sender), baseOffset);
        }
    }

    private void checkTransaction(ProducerBatch sender, @Nullable TimerBatch timers, long nowMs) {
        ProducerStates producers = partition.producers();
        if (txnSender == null) {
            if (producers.appendedTransactions().firstOffsetOf(sender.producerId()) >= 0) {
                throw new InvalidTxnStateException(
                        "The producer has a transaction open in this partition, so its batches must be transactional.");
            }
        } else if (verifier.check(txnSender, partition, timers) && txnSender.transactionV2()) {
            producers.checkStartsEpoch(sender, nowMs);
        }
    }

    @Override
    public void appended() {
        if (acknowledgesAtLeader && error == null && listener != null) {
            listener.stored(baseOffset, logAppendTimeMs);
            listener = null;
        }
    }

    @Override
    public void committed() {
        releaseIdBytes();
        if (error != null) {
            fail(error);
        } else if (listener != null) {
            listener.stored(baseOffset, logAppendTimeMs);
        }
    }

    @Override
    public void refused(WriteRefusal refusal) {
        if (validated != null && refusal != WriteRefusal.TOO_LARGE) {
            limits.noteRefused(validated.sender());
        }
        discard();
        releaseIdBytes();
        fail(WriteErrors.refused(refusal));
    }

    @Override
    public void overdue() {
        fail(WriteErrors.overdue());
    }

    private void fail(ApiException cause) {
        if (listener != null) {
            listener.failed(cause);
            listener = null;
        }
    }
}
