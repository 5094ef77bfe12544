package io.tarry.relay.in;

import io.tarry.broker.find.FoundRecord;
import io.tarry.relay.kafka.InboxFetcher;
import io.tarry.store.memory.HeapLimits;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;

/**
 * Steps through the committed records of one fetched partition, as a {@code read_committed} consumer would. It has one decompressed batch at a
 * time, and that is limited in size.
 */
final class InboxScan {

    /** Says when a record counts as received, given the time at which Kafka appended it. */
    private final LongUnaryOperator receivedMsOf;

    private final ByteBuffer batches;
    private final DecompressorPool decompressors;
    private final int maxInflatedBytes;
    private final PriorityQueue<AbortedTransaction> laterAborts =
            new PriorityQueue<>(Comparator.comparingLong(AbortedTransaction::firstOffset));
    private final Set<Long> abortingProducers = new HashSet<>();

    private long nextOffset;
    private ByteBuffer batch = ByteBuffer.allocate(0);
    private @Nullable RecordCursor records;
    private long receivedMs;

    /** {@code receivedMsOf} is given {@link Long#MAX_VALUE} for a batch that has no append time. */
    InboxScan(
            InboxFetcher.Part fetched,
            long firstOffset,
            LongUnaryOperator receivedMsOf,
            DecompressorPool decompressors,
            int maxInflatedBytes) {
        this.batches = fetched.batches().duplicate();
        this.nextOffset = firstOffset;
        this.receivedMsOf = receivedMsOf;
        this.decompressors = decompressors;
        this.maxInflatedBytes = maxInflatedBytes;
        laterAborts.addAll(fetched.aborted());
    }

    /** Returns the offset after the last record that was returned, and after any markers and aborted records that have been passed. */
    long nextOffset() {
        return nextOffset;
    }

    /** Returns null at the end. */
    @Nullable
    InboxRecord next() {
        while (records != null || enterBatch()) {
            try {
                InboxRecord record = nextInBatch();
                if (record != null) {
                    return record;
                }
            } catch (InvalidRecordException e) {
                return unreadable(String.valueOf(e.getMessage()));
            }
            leaveBatch();
        }
        return null;
    }

    /** Moves to the next batch that has committed records. A response may end with a part of a batch, which the next one repeats. */
    private boolean enterBatch() {
        while (batches.remaining() >= Batch.PREFIX_BYTES
                && Batch.declaredBytes(batches, batches.position()) <= batches.remaining()) {
            batch = batches.slice(batches.position(), (int) Batch.declaredBytes(batches, batches.position()));
            batches.position(batches.position() + batch.limit());
            if (Batch.magic(batch, 0) != Batch.MAGIC) {
                throw new KafkaException(
                        "The inbox has records in the format of Kafka 0.10. Remove its message.format.version, and delete those records.");
            }
            if (batch.limit() < Batch.HEADER_BYTES || !Batch.isIntact(batch)) {
                throw new KafkaException("Kafka has sent a damaged batch for offset " + nextOffset
                        + ". If this lasts, repair the inbox, or delete its records up to there.");
            }
            if (isCommittedData() && Batch.lastOffset(batch, 0) >= nextOffset) {
                return true;
            }
            leaveBatch();
        }
        return false;
    }

    private boolean isCommittedData() {
        while (!laterAborts.isEmpty() && laterAborts.element().firstOffset() <= Batch.lastOffset(batch, 0)) {
            abortingProducers.add(laterAborts.remove().producerId());
        }
        if (Batch.isControl(batch, 0)) {
            abortingProducers.remove(Batch.producerId(batch, 0));
            return false;
        }
        return !(Batch.isTransactional(batch, 0) && abortingProducers.contains(Batch.producerId(batch, 0)));
    }

    private void leaveBatch() {
        records = null;
        nextOffset = Math.max(nextOffset, Batch.lastOffset(batch, 0) + 1);
    }

    private @Nullable InboxRecord nextInBatch() {
        if (records == null) {
            receivedMs = receivedMsOf.applyAsLong(
                    Batch.hasLogAppendTime(batch, 0) ? Batch.maxTimestamp(batch, 0) : Long.MAX_VALUE);
            records = new RecordCursor(inflate());
        }
        while (records.next()) {
            long offset = Batch.baseOffset(batch, 0) + records.offsetDelta();
            if (offset >= nextOffset) {
                nextOffset = offset + 1;
                ByteBuffer content =
                        records.buffer().slice(records.contentAt(), records.recordEnd() - records.contentAt());
                return new InboxRecord(offset, QueuedBatches.timestamp(batch, records), receivedMs, content, null);
            }
        }
        return null;
    }

    /** The decompressor is given back at once, because other threads wait for one that has a large batch. */
    private ByteBuffer inflate() {
        if (Batch.codec(batch, 0) == CompressionType.NONE) {
            return batch.slice(Batch.HEADER_BYTES, batch.limit() - Batch.HEADER_BYTES);
        }
        Decompressor decompressor = decompressors.borrow();
        try {
            ByteBuffer inflated = decompressor.records(batch, maxInflatedBytes);
            if (inflated == null) {
                throw new InvalidRecordException("The batch inflates to more than " + maxInflatedBytes
                        + " bytes. Send smaller batches, or " + HeapLimits.RAISE_HEAP + ".");
            }
            return inflated.limit() > Decompressor.QUICK_BYTES
                    ? inflated
                    : ByteBuffer.allocate(inflated.limit()).put(inflated).flip();
        } finally {
            decompressors.giveBack(decompressor);
        }
    }

    private InboxRecord unreadable(String why) {
        long offset = Math.max(nextOffset, Batch.baseOffset(batch, 0));
        leaveBatch();
        ByteBuffer content = InboxRecord.contentOf(new FoundRecord(0, offset, receivedMs, null, batch, List.of()));
        return new InboxRecord(
                offset,
                receivedMs,
                receivedMs,
                content,
                "The offsets %d to %d cannot be read, so the value of this record is their whole batch. %s"
                        .formatted(offset, nextOffset - 1, why));
    }
}
