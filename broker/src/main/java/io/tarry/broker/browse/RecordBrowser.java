package io.tarry.broker.browse;

import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.topic.Partition;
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

/** Reads pages of a partition's records, as a {@code read_uncommitted} consumer would see them. Thread-safe. */
public record RecordBrowser(StoreReader store, DecompressorPool decompressors) {
    public static final int MAX_PAGE_RECORDS = 1000;

    private static final int MAX_PAGE_BATCHES = 4096;
    private static final long MAX_PAGE_BYTES = 4 << 20;

    /** Starts at the offset, or at the partition's start if that is higher. May wait for the disk. */
    public RecordPage read(Partition partition, long offset, int limit) throws DamagedFileException {
        long endOffset = partition.endOffset();
        var page = new PageBuilder(
                partition.index(), Math.min(Math.max(offset, partition.startOffset()), endOffset), limit);
        Decompressor decompressor = decompressors.borrow();
        try (QueuePin pin = store.queues().pin()) {
            ConsumeQueue queue = store.queues().find(partition.topic().number(), partition.index());
            if (queue == null) {
                return new RecordPage(List.of(), endOffset);
            }
            long slotCount = queue.slotCount();
            long firstSlot = queue.checked(queue.slotOfOffset(page.nextOffset, slotCount), slotCount);
            for (long slot = firstSlot; slot < slotCount; slot++) {
                if (slot - firstSlot == MAX_PAGE_BATCHES || page.isFull()) {
                    return page.build();
                }
                try (var lease = new MappingLease()) {
                    ByteBuffer batch = QueuedBatches.readAlone(store.log(), queue, slot, lease);
                    if (batch != null && !Batch.isControl(batch, 0) && !page.add(batch, decompressor)) {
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
        long nextOffset;
        long bytes;

        PageBuilder(int partition, long firstOffset, int limit) {
            this.partition = partition;
            this.nextOffset = firstOffset;
            this.limit = limit;
        }

        boolean isFull() {
            return records.size() >= limit || bytes >= MAX_PAGE_BYTES;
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
