package io.tarry.broker.browse;

import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.AbortedTransactions;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.QueuePin;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.queue.StoreReader;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Copies pages of a partition's records out of the log. Each read may wait for the disk. Thread-safe. */
public record RecordBrowser(StoreReader store, DecompressorPool decompressors) {
    public static final int MAX_PAGE_RECORDS = 1000;

    private static final int MAX_PAGE_BATCHES = 4096;
    private static final long MAX_PAGE_BYTES = 4 << 20;

    /** Reads as a {@code read_uncommitted} consumer would. It starts at the offset, or at the partition's start if that is higher. */
    public RecordPage read(Partition partition, long offset, int limit) throws DamagedFileException {
        return read(partition, offset, limit, MAX_PAGE_BYTES, /* aborted= */ null);
    }

    /** Reads as a {@code read_committed} consumer would. The page ends with the record that reaches either limit. */
    public RecordPage readCommitted(Partition partition, long offset, int maxRecords, long maxBytes)
            throws DamagedFileException {
        while (true) {
            long startOffset = partition.startOffset();
            RecordPage page = read(partition, offset, maxRecords, maxBytes, new AbortedTransactions(store));
            // If records of the page were deleted meanwhile, so may the note that they were aborted have been.
            if (partition.startOffset() <= Math.max(offset, startOffset)) {
                return page;
            }
        }
    }

    private RecordPage read(
            Partition partition, long offset, int maxRecords, long maxBytes, @Nullable AbortedTransactions aborted)
            throws DamagedFileException {
        long endOffset = aborted == null ? partition.endOffset() : partition.stableOffset();
        var page = new PageBuilder(
                partition.index(),
                Math.min(Math.max(offset, partition.startOffset()), endOffset),
                maxRecords,
                maxBytes);
        Decompressor decompressor = decompressors.borrow();
        try (QueuePin pin = store.queues().pin()) {
            ConsumeQueue queue = store.queues().find(partition.topic().number(), partition.index());
            if (queue == null) {
                return new RecordPage(List.of(), endOffset);
            }
            long slotCount = queue.slotCount();
            long firstSlot = queue.checked(queue.slotOfOffset(page.nextOffset, slotCount), slotCount);
            for (long slot = firstSlot; slot < slotCount; slot++) {
                queue.check(slot);
                if (queue.lastOffset(slot) >= endOffset) {
                    break;
                }
                if (slot - firstSlot == MAX_PAGE_BATCHES || page.isFull()) {
                    return page.build();
                }
                try (var lease = new MappingLease()) {
                    // A committed read goes on through the partition, so the kernel's read-ahead helps it.
                    ByteBuffer batch = aborted == null
                            ? QueuedBatches.readAlone(store.log(), queue, slot, lease)
                            : QueuedBatches.read(store.log(), queue, slot, lease);
                    if (batch != null
                            && !Batch.isControl(batch, 0)
                            && (aborted == null || !aborted.covers(partition, batch))
                            && !page.add(batch, decompressor)) {
                        return page.build();
                    }
                }
                page.nextOffset = queue.lastOffset(slot) + 1;
            }
            return new RecordPage(page.records, Math.max(page.nextOffset, endOffset));
        } finally {
            decompressors.giveBack(decompressor);
        }
    }

    private static final class PageBuilder {
        final List<FoundRecord> records = new ArrayList<>();
        final int partition;
        final int limit;
        final long maxBytes;
        long nextOffset;
        long bytes;

        PageBuilder(int partition, long firstOffset, int limit, long maxBytes) {
            this.maxBytes = maxBytes;
            this.partition = partition;
            this.nextOffset = firstOffset;
            this.limit = limit;
        }

        boolean isFull() {
            return records.size() >= limit || bytes >= maxBytes;
        }

        /** Returns false if the page filled up within the batch. */
        boolean add(ByteBuffer batch, Decompressor decompressor) {
            for (RecordCursor record = QueuedBatches.records(batch, decompressor); record.next(); ) {
                long offset = Batch.baseOffset(batch, 0) + record.offsetDelta();
                if (offset >= nextOffset) {
                    if (isFull()) {
                        return false;
                    }
                    records.add(FoundRecord.of(partition, offset, QueuedBatches.timestamp(batch, record), record));
                    bytes += FoundRecord.weightOf(record);
                    nextOffset = offset + 1;
                }
            }
            return true;
        }

        RecordPage build() {
            return new RecordPage(records, nextOffset);
        }
    }
}
