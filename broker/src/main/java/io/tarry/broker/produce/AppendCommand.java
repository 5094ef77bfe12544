package io.tarry.broker.produce;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.producer.ProducerHistory;
import io.tarry.broker.producer.ProducerStates;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.TransactionVerifier;
import io.tarry.broker.txn.TransactionalSender;
import io.tarry.scheduler.Scheduler;
import io.tarry.scheduler.accept.CancelBacklog;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteErrors;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.key.KeyIndex;
import io.tarry.store.log.format.FrameBuilder;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Stores one checked batch: its immediate records, its held ones and its sequence numbers, all in one frame. */
public final class AppendCommand implements WriteCommand {
    /** In place of the base offset of a batch that had records held. */
    public static final long DELAYED = ProducerHistory.DELAYED;

    /** Hears the outcome, once, usually on the writer thread. */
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
     * What it takes in the scheduler's {@link CancelBacklog}. The records of a transaction take that only at its
     * commit.
     */
    private final long idBytes;

    private boolean holdsIdBytes;

    /** Null once it is decided, so that a wait for the disk holds no memory. */
    private @Nullable ValidatedBatch validated;

    /** Null once it has heard. */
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
     * In a cluster, has the listener told as soon as the leader has the batch, unless that holds or cancels anything.
     */
    public void acknowledgeAtLeader() {
        acknowledgesAtLeader = requireNonNull(validated).timers() == null;
    }

    /** Gives up an append that was not submitted. */
    public void discard() {
        if (validated != null) {
            validated.release().run();
            validated = null;
        }
    }

    long idBytes() {
        return idBytes;
    }

    /** Its {@link #idBytes} have been admitted, and it gives them back when it ends. */
    void admitted() {
        holdsIdBytes = idBytes > 0;
    }

    private void releaseIdBytes() {
        if (holdsIdBytes) {
            holdsIdBytes = false;
            scheduler.cancelBacklog().release(idBytes);
        }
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
            append(frame, requireNonNull(validated));
        } catch (ApiException e) {
            error = e;
        }
        discard();
    }

    private void append(FrameBuilder frame, ValidatedBatch validated) {
        if (!partition.acceptsWrites()) {
            throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception();
        }
        TimerBatch timers = validated.timers();
        ProducerBatch sender = validated.sender();
        if (sender != null) {
            checkTransaction(sender, timers, frame.appendTimeMs());
        }
        limits.check(partition, sender, timers, frame.appendTimeMs());
        baseOffset = validated.isWhole() ? partition.appendedEndOffset() : DELAYED;
        logAppendTimeMs = validated.logAppendTimeMs();
        frame.beginChanges();
        ProducerHistory.Stored firstCopy =
                sender == null ? null : partition.producers().admit(sender, baseOffset, frame.appendTimeMs());
        if (firstCopy != null) {
            baseOffset = firstCopy.baseOffset();
            logAppendTimeMs = firstCopy.batch().timestamp(); // Kafka answers a retry so, whatever the timestamp type.
            return;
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
                scheduler.schedule(frame, timers);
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
