package io.tarry.broker.txn;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.topic.Partition;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.memory.HeapLimits;
import io.tarry.store.memory.StateBudget;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.ConcurrentTransactionsException;
import org.apache.kafka.common.errors.InvalidPidMappingException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.jspecify.annotations.Nullable;

/**
 * Checks transactional writes, and adds them to their transactions. A write is checked at the moment it is appended, so
 * it cannot be accepted after its transaction has ended. A failed check throws an {@link ApiException} and changes
 * nothing. Owned by the writer thread, except for {@link #precheck}.
 */
public final class TransactionVerifier {
    static final int MAX_PARTITIONS = 100_000;
    static final int MAX_TIMER_BYTES = 64 << 20;

    /** The limit on partitions and staged batches across all open transactions, which bounds their heap. */
    static final int MAX_CONTENTS = 1_000_000;

    private final TransactionLog log;
    private final int maxFrameBytes;
    private final long maxIdBytes;
    private final StateBudget budget;
    private final boolean isCoordinator;

    TransactionVerifier(
            TransactionLog log, int maxFrameBytes, long maxIdBytes, StateBudget budget, boolean isCoordinator) {
        this.isCoordinator = isCoordinator;
        this.maxIdBytes = maxIdBytes;
        this.budget = budget;
        this.log = log;
        this.maxFrameBytes = maxFrameBytes;
    }

    /** The most bytes that adding a write to its transaction can add to the frame. */
    public static int maxEntryBytes(TransactionalSender txnSender) {
        return TransactionMetadata.maxEntryBytes(txnSender.transactionalId())
                + TransactionLog.JOINED_ENTRY_BYTES
                + StagedTimers.OVERHEAD_BYTES;
    }

    /** Checks a batch, which may include timers. Returns whether it adds a new partition to the transaction. */
    public boolean check(TransactionalSender txnSender, Partition partition, @Nullable TimerBatch timers) {
        return check(txnSender, partition.id(), timers);
    }

    /**
     * Adds the partition of a batch that has passed {@link #check} to the transaction, and stages the batch's timers
     * until the transaction ends.
     */
    public void addBatch(
            FrameBuilder frame, TransactionalSender txnSender, Partition partition, @Nullable TimerBatch timers) {
        join(frame, txnSender, List.of(partition.id()));
        if (timers != null) {
            log.stage(frame, txnSender.producer().id(), partition.id(), timers);
        }
    }

    /**
     * Detects most of the errors that {@link #checkOffsets} would, using the committed state. Any thread may call this.
     */
    public void precheck(TransactionalSender txnSender) {
        if (!requireOwner(log.committed(), txnSender, InvalidProducerEpochException::new)
                        .isOpen()
                && !txnSender.transactionV2()) {
            throw notAdded();
        }
    }

    /** Checks a commit of offsets, and returns the serial number of the transaction that they would be in. */
    public long checkOffsets(TransactionalSender txnSender) {
        check(txnSender, TransactionContents.OFFSETS, null);
        TransactionMetadata transaction = requireNonNull(log.appended().find(txnSender.transactionalId()));
        return transaction.isOpen() ? transaction.serial() : transaction.serial() + 1;
    }

    public void addOffsets(FrameBuilder frame, TransactionalSender txnSender) {
        join(frame, txnSender, List.of(TransactionContents.OFFSETS));
    }

    /**
     * Whether the producer has an open transaction that includes offset commits, and so will write a marker for them.
     */
    public boolean hasOpenOffsetsOf(long producerId) {
        return log.appended().includes(producerId, TransactionContents.OFFSETS);
    }

    private boolean check(TransactionalSender txnSender, QueueId partition, @Nullable TimerBatch timers) {
        TransactionMetadata transaction = isCoordinator
                ? requireOwner(log.appended(), txnSender, InvalidProducerEpochException::new)
                : requireEnlisted(txnSender);
        boolean joins = !log.appended().includes(txnSender.producer().id(), partition);
        if (joins && isCoordinator && !txnSender.transactionV2()) {
            throw notAdded();
        }
        if (joins || timers != null) {
            checkRoom(transaction, joins ? 1 : 0, timers == null ? 0 : timers.maxEntryBytes());
        }
        if (timers != null) {
            TransactionContents contents =
                    log.appended().contentsOf(txnSender.producer().id());
            checkIdBytes(timers.idBytes() + (contents == null ? 0 : contents.idBytes()), maxIdBytes);
        }
        return joins;
    }

    /** Only the coordinator knows why a transaction is not open on a participant. The producer's retry asks it, by enlisting again. */
    private TransactionMetadata requireEnlisted(TransactionalSender txnSender) {
        TransactionMetadata transaction = log.appended().find(txnSender.transactionalId());
        if (transaction == null
                || !transaction.isOpen()
                || !transaction.producer().equals(txnSender.producer())) {
            throw new NotEnoughReplicasException("The transaction is not open on this partition's shard. Try again.");
        }
        return transaction;
    }

    /** Makes another shard part of a transaction, with the partitions that it is about to write to. Returns the transaction. */
    TransactionMetadata enlist(FrameBuilder frame, TransactionalSender txnSender, List<QueueId> partitions) {
        TransactionMetadata transaction = requireOwner(log.appended(), txnSender, InvalidProducerEpochException::new);
        List<QueueId> added = notIncluded(txnSender, partitions);
        if (!txnSender.transactionV2()
                && !(transaction.isOpen() && added.stream().allMatch(TransactionContents::isPseudo))) {
            throw notAdded();
        }
        checkRoom(transaction, added.size(), 0);
        join(frame, txnSender, added);
        return requireNonNull(log.appended().find(txnSender.transactionalId()));
    }

    private List<QueueId> notIncluded(TransactionalSender txnSender, Collection<QueueId> partitions) {
        return partitions.stream()
                .filter(partition ->
                        !log.appended().includes(txnSender.producer().id(), partition))
                .toList();
    }

    /** Adds partitions before they are written to, as transaction protocol V1 requires. */
    void add(FrameBuilder frame, TransactionalSender txnSender, Set<QueueId> partitions) {
        TransactionMetadata transaction = requireOwner(log.appended(), txnSender, ProducerFencedException::new);
        List<QueueId> added = notIncluded(txnSender, partitions);
        checkRoom(transaction, added.size(), 0);
        join(frame, txnSender, added);
    }

    private void join(FrameBuilder frame, TransactionalSender txnSender, List<QueueId> partitions) {
        long producerId = txnSender.producer().id();
        if (log.appended().contentsOf(producerId) == null) {
            log.put(
                    frame,
                    requireNonNull(log.appended().find(txnSender.transactionalId()))
                            .begun(frame.appendTimeMs()));
        }
        for (QueueId partition : partitions) {
            if (!log.appended().includes(producerId, partition)) {
                log.join(frame, producerId, partition);
            }
        }
    }

    /**
     * Throws if the transaction would grow too large. Its markers and timers must all fit in the one frame that ends
     * it.
     */
    private void checkRoom(TransactionMetadata transaction, int morePartitions, int moreTimerBytes) {
        TransactionContents contents =
                log.appended().contentsOf(transaction.producer().id());
        long partitions = (long) morePartitions
                + (contents == null ? 0 : contents.partitions().size());
        long timerBytes = moreTimerBytes + (contents == null ? 0 : contents.timerBytes());
        long roomBytes = maxFrameBytes - MarkerWriter.maxBytes(transaction.id(), partitions);
        if (partitions > MAX_PARTITIONS || (moreTimerBytes == 0 && timerBytes > roomBytes)) {
            throw tooManyPartitions();
        }
        if (timerBytes > Math.min(roomBytes, MAX_TIMER_BYTES)) {
            throw new RecordBatchTooLargeException(
                    "The transaction's delayed records would take %d bytes, and the limit is %d. Abort it, and commit more often."
                            .formatted(timerBytes, Math.min(roomBytes, MAX_TIMER_BYTES)));
        }
        if (log.appended().contentsSize() + morePartitions + Integer.signum(moreTimerBytes) > MAX_CONTENTS) {
            throw new PolicyViolationException(
                    "The open transactions together have their limit of %d partitions and delayed batches. Abort, and try again when others have ended."
                            .formatted(MAX_CONTENTS));
        }
        budget.requireWithReserve(
                StateBudget.Kind.TRANSACTIONS,
                (long) (morePartitions + Integer.signum(moreTimerBytes)) * TransactionTable.CONTENT_HEAP_BYTES);
    }

    private static void checkIdBytes(long idBytes, long maxIdBytes) {
        if (idBytes > maxIdBytes) {
            throw new RecordBatchTooLargeException(tooManyIds(maxIdBytes));
        }
    }

    static String tooManyIds(long maxIdBytes) {
        return "The transaction's cancels and timer ids would take more than %d MiB of the broker's heap, at about 256 bytes each. Abort it and commit more often, or %s."
                .formatted(maxIdBytes >> 20, HeapLimits.RAISE_HEAP);
    }

    static ApiException tooManyPartitions() {
        return new PolicyViolationException(
                "A transaction may have %d partitions, and no more than its markers fit in a segment of the log. Abort it, and write to fewer."
                        .formatted(MAX_PARTITIONS));
    }

    /**
     * Returns the metadata of the transactional id, and throws unless the sender owns the id. {@code fenced} creates
     * the error for a fenced producer, which differs between APIs.
     */
    static TransactionMetadata requireOwner(
            TransactionTable table, TransactionalSender txnSender, Function<String, ApiException> fenced) {
        TransactionMetadata transaction = table.find(txnSender.transactionalId());
        long producerId = txnSender.producer().id();
        if (transaction == null
                || producerId < 0
                || (producerId != transaction.producer().id() && producerId != transaction.retiredProducerId())) {
            throw new InvalidPidMappingException(
                    "Producer %d does not hold this transactional id, which may have expired. Start a new producer."
                            .formatted(producerId));
        }
        if (transaction.isEnding()) {
            throw stillEnding();
        }
        if (!transaction.producer().equals(txnSender.producer())) {
            throw fenced.apply(
                    "Epoch %d of producer %d is over: its transaction has ended or timed out, or another producer has taken the transactional id."
                            .formatted(txnSender.producer().epoch(), producerId));
        }
        return transaction;
    }

    static ApiException stillEnding() {
        return new ConcurrentTransactionsException(
                "The producer's last transaction is still ending on another shard. Try again.");
    }

    private static ApiException notAdded() {
        return new TransactionAbortableException(
                "The producer has no open transaction that includes this partition. Abort, and begin again.");
    }
}
