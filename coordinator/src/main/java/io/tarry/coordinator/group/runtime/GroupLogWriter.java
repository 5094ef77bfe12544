package io.tarry.coordinator.group.runtime;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.config.TopicSettings;
import io.tarry.broker.txn.TransactionVerifier;
import io.tarry.broker.txn.TransactionalId;
import io.tarry.broker.txn.TransactionalSender;
import io.tarry.coordinator.group.state.GroupLimits;
import io.tarry.coordinator.group.state.GroupRecords;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteErrors;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.CoordinatorLoadInProgressException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.TxnOffsetCommitRequest;
import org.apache.kafka.coordinator.common.runtime.PartitionWriter;
import org.apache.kafka.storage.internals.log.LogConfig;
import org.apache.kafka.storage.internals.log.VerificationGuard;
import org.jspecify.annotations.Nullable;

/**
 * Writes each record batch of Kafka's coordinator as one CommitLog entry. Transaction markers are not written, because
 * the coordinator learns of them from the log, where they already are. Only the coordinator's single event thread
 * appends.
 */
public final class GroupLogWriter implements PartitionWriter {
    /** The most that one change to a group may write, unless a segment is smaller. */
    static final int MAX_BATCH_BYTES = 8 << 20;

    private final WriteQueue writes;
    private final TopicSettings topicSettings;
    private final TransactionVerifier verifier;
    private final GroupRecords records;
    private final GroupLimits limits;
    private final int timeoutMs;
    private final LogConfig config;
    /**
     * The sender of each transactional batch that has been verified but not yet appended. The keys are weak because the
     * coordinator silently drops the guard of a batch that it refuses.
     */
    private final Map<VerificationGuard, TransactionalSender> senders =
            Collections.synchronizedMap(new WeakHashMap<>());

    /** For each producer that has pending offsets in the coordinator, the serial number of their transaction. */
    private final Map<Long, Long> serialByProducerId = new ConcurrentHashMap<>();

    private long endOffset;

    // Guarded by this.
    private LongConsumer onCommit = offset -> {};
    private @Nullable RecordsCommand lastUncommitted;

    public GroupLogWriter(
            WriteQueue writes,
            TopicSettings topicSettings,
            TransactionVerifier verifier,
            GroupRecords records,
            GroupLimits limits,
            int timeoutMs) {
        this.records = records;
        this.limits = limits;
        this.writes = writes;
        this.topicSettings = topicSettings;
        this.verifier = verifier;
        this.timeoutMs = timeoutMs;
        // A record takes slightly more room in an entry than in a batch.
        int maxBatchBytes = Math.min(MAX_BATCH_BYTES, writes.maxEntryBytes() / 4 * 3);
        config = new LogConfig(Map.of(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, maxBatchBytes));
    }

    void startFrom(GroupRecords.Snapshot snapshot) {
        endOffset = snapshot.endOffset();
        serialByProducerId.putAll(snapshot.serialByProducerId());
    }

    /** The serial number of the producer's transaction that has pending offsets, or null. Any thread may call this. */
    @Nullable
    Long pendingSerialOf(long producerId) {
        return serialByProducerId.get(producerId);
    }

    /**
     * Blocks until the writer thread has accepted the batch, but not until it commits. The coordinator has already
     * applied the records in memory, and reverts them only if this method throws, so a refusal must be reported here.
     */
    @Override
    public long append(TopicPartition shard, VerificationGuard guard, MemoryRecords batch, short transactionVersion) {
        RecordBatch header = batch.firstBatch();
        if (header.isControlBatch()) {
            serialByProducerId.remove(header.producerId());
            commitWithEarlierOnes(++endOffset);
            return endOffset;
        }
        if (batch.sizeInBytes() > config.maxMessageSize()) {
            throw new InvalidRequestException(
                    "The change to the group takes %d bytes, and the limit is %d. Use fewer members, topics or metadata."
                            .formatted(batch.sizeInBytes(), config.maxMessageSize()));
        }
        Encoder body = GroupRecords.newEntry(endOffset, batch.sizeInBytes());
        long nextOffset = endOffset;
        long growthBytes = 0;
        for (Record record : batch.records()) {
            growthBytes += records.growthWith(record.key(), record.value());
            GroupRecords.addRecord(body, record.key(), record.value());
            nextOffset++;
        }
        limits.checkGrowth(growthBytes);
        var append = new RecordsCommand(
                body.toBuffer(), nextOffset, header.isTransactional() ? requireNonNull(senders.remove(guard)) : null);
        writes.submit(append);
        append.awaitPlace();
        endOffset = nextOffset;
        return endOffset;
    }

    @Override
    public LogConfig config(TopicPartition shard) {
        return config;
    }

    @Override
    public synchronized void registerListener(TopicPartition shard, PartitionWriter.Listener listener) {
        onCommit = offset -> listener.onHighWatermarkUpdated(shard, offset);
    }

    @Override
    public void deregisterListener(TopicPartition shard, PartitionWriter.Listener listener) {
        stopReporting();
    }

    synchronized void stopReporting() {
        onCommit = offset -> {};
    }

    private synchronized void commitWithEarlierOnes(long offset) {
        if (lastUncommitted == null) {
            onCommit.accept(offset);
        } else {
            lastUncommitted.nextOffset = offset;
        }
    }

    /** Marks the command as accepted for writing. Returns false if it has already failed or timed out. */
    private synchronized boolean place(RecordsCommand append) {
        boolean inTime = append.placed.complete(true);
        if (inTime) {
            lastUncommitted = append;
        }
        return inTime;
    }

    private synchronized void reportCommitted(RecordsCommand append) {
        if (append.equals(lastUncommitted)) {
            lastUncommitted = null;
        }
        onCommit.accept(append.nextOffset);
    }

    @Override
    public CompletableFuture<VerificationGuard> maybeStartTransactionVerification(
            TopicPartition shard, String transactionalId, long producerId, short producerEpoch, int apiVersion) {
        boolean transactionV2 = apiVersion > TxnOffsetCommitRequest.LAST_STABLE_VERSION_BEFORE_TRANSACTION_V2;
        TransactionalSender txnSender =
                new TransactionalId(transactionalId, transactionV2).sentBy(producerId, producerEpoch);
        // The authoritative check is made at the append. Check here too, because the coordinator logs a refusal at the
        // append as an internal error.
        verifier.precheck(txnSender);
        var guard = new VerificationGuard();
        senders.put(guard, txnSender);
        return CompletableFuture.completedFuture(guard);
    }

    @Override
    public CompletableFuture<Void> deleteRecords(TopicPartition shard, long beforeOffset) {
        throw new UnsupportedOperationException("A snapshot replaces the records of groups.");
    }

    private final class RecordsCommand implements WriteCommand {
        private final ByteBuffer body;
        private final @Nullable TransactionalSender txnSender;

        /** Guarded by the {@link GroupLogWriter}. */
        private long nextOffset;

        /**
         * Completed either by the writer thread or by the waiting thread when it times out. The first of the two
         * decides whether the entry is written.
         */
        private final CompletableFuture<Boolean> placed = new CompletableFuture<>();

        private boolean written;

        RecordsCommand(ByteBuffer body, long nextOffset, @Nullable TransactionalSender txnSender) {
            this.txnSender = txnSender;
            this.body = body;
            this.nextOffset = nextOffset;
        }

        /** The coordinator takes anything but an {@link ApiException} for a bug, so a refusal is thrown without its wrapper. */
        void awaitPlace() {
            CompletableFuture<@Nullable Throwable> refusal = placed.handle((inTime, failure) -> failure);
            try {
                refusal.get(timeoutMs, TimeUnit.MILLISECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                refused(WriteRefusal.STOPPED);
            } catch (TimeoutException | ExecutionException e) {
                refused(WriteRefusal.STALLED);
            }
            if (refusal.join() instanceof ApiException e) {
                throw e;
            }
        }

        @Override
        public int maxBytes() {
            return Frame.entryBytes(body.remaining())
                    + (txnSender == null
                            ? 0
                            : GroupRecords.PENDING_PREFIX_BYTES + TransactionVerifier.maxEntryBytes(txnSender));
        }

        @Override
        public boolean isQuick() {
            return true;
        }

        @Override
        public void decide(FrameBuilder frame) {
            long serial = 0;
            try {
                serial = txnSender == null ? 0 : checkTransaction(txnSender);
            } catch (ApiException e) {
                placed.completeExceptionally(e);
            }
            written = place(this);
            if (!written) {
                return;
            }
            if (txnSender == null) {
                frame.add(EntryKind.GROUP_RECORDS, 0, 0, body);
            } else {
                serialByProducerId.put(txnSender.producer().id(), serial);
                verifier.addOffsets(frame, txnSender);
                frame.add(
                        EntryKind.PENDING_OFFSETS,
                        0,
                        0,
                        GroupRecords.asPending(txnSender.producer().id(), serial, body));
            }
            if (topicSettings.flushesEveryWrite()) {
                frame.requireFlush();
            }
        }

        /**
         * Returns the transaction's serial number. The coordinator identifies a transaction only by its producer id, so
         * new offsets are refused until it has applied the outcome of that producer's previous transaction.
         */
        private long checkTransaction(TransactionalSender sender) {
            long current = verifier.checkOffsets(sender);
            if (serialByProducerId.getOrDefault(sender.producer().id(), current) != current) {
                throw new CoordinatorLoadInProgressException(
                        "The producer's last transaction is still ending. Try again.");
            }
            return current;
        }

        @Override
        public void committed() {
            if (written) {
                reportCommitted(this);
            }
        }

        @Override
        public void refused(WriteRefusal refusal) {
            placed.completeExceptionally(WriteErrors.refused(refusal));
        }
    }
}
