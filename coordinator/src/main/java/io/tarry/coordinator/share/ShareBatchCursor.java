package io.tarry.coordinator.share;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.AbortedTransactions;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.queue.StoreReader;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a partition's batches by offset, for a share fetch. Sequential reads are the fastest. The caller must have the
 * queues pinned.
 */
final class ShareBatchCursor {
    private final StoreReader store;
    private final Partition partition;
    private final boolean committedOnly;
    private final @Nullable ConsumeQueue queue;
    private final AbortedTransactions aborts;
    private long slot = -1;
    private long end = -1;

    ShareBatchCursor(StoreReader store, Partition partition, boolean committedOnly) {
        this.store = store;
        this.partition = partition;
        this.committedOnly = committedOnly;
        queue = store.queues().find(partition.topic().number(), partition.index());
        aborts = new AbortedTransactions(store);
    }

    /** Whether reading at this offset may have to wait for the disk. This method itself reads no file. */
    boolean mayWaitFor(long offset, long nowMs) {
        return queue != null && slot < 0 && !queue.isRecent(offset, store.log(), nowMs);
    }

    /**
     * Returns the first batch that ends at or after the offset, or null if there is nothing to deliver up to
     * {@link #end}.
     *
     * @param verify whether to verify the batch, which also brings its pages into memory
     */
    @Nullable
    ByteBuffer read(long offset, long readableEnd, MappingLease lease, boolean verify) throws DamagedFileException {
        long slotCount = queue == null ? 0 : queue.slotCount();
        if (queue != null) {
            slot = offset == end ? slot + 1 : queue.checked(queue.slotOfOffset(offset, slotCount), slotCount);
        }
        end = readableEnd;
        if (queue == null || slot >= slotCount) {
            return null;
        }
        queue.check(slot);
        if (queue.lastOffset(slot) >= readableEnd) {
            return null;
        }
        end = queue.lastOffset(slot) + 1;
        CommitLog log = store.log();
        ByteBuffer batch = verify
                ? QueuedBatches.readAlone(log, queue, slot, lease)
                : log.read(queue.position(slot), queue.bytes(slot), lease);
        return batch == null || Batch.isControl(batch, 0) || Batch.count(batch, 0) == 0 || isAborted(batch)
                ? null
                : batch;
    }

    /** The offset after the last batch or gap that was read. */
    long end() {
        return end;
    }

    private boolean isAborted(ByteBuffer batch) throws DamagedFileException {
        return committedOnly && partition.lastAbortOffset() >= end && aborts.covers(partition, batch);
    }
}
