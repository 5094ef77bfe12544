package io.tarry.store.queue;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Reads batches from the log through their queue, and verifies them, since they may have been on the disk for years.
 */
public final class QueuedBatches {
    private QueuedBatches() {}

    /**
     * Returns a slot's verified batch, or null if cleaning has dropped it. The buffer is valid until the lease is
     * closed.
     */
    public static @Nullable ByteBuffer read(CommitLog log, ConsumeQueue queue, long slotIndex, MappingLease lease)
            throws DamagedFileException {
        QueueSlot slot = queue.slot(slotIndex);
        ByteBuffer batch = log.read(slot.position(), slot.bytes(), lease);
        if (batch != null && !isIntact(batch, slot)) {
            throw log.damageAt(slot.position());
        }
        return batch;
    }

    /** Like {@link #read}, for an isolated read: it avoids the kernel's read-ahead. */
    public static @Nullable ByteBuffer readAlone(CommitLog log, ConsumeQueue queue, long slotIndex, MappingLease lease)
            throws DamagedFileException {
        BatchPrefetch.one(log, queue, slotIndex);
        return read(log, queue, slotIndex, lease);
    }

    /**
     * Verifies a batch. The CRC does not cover the first fields of the header, so those are checked separately, against
     * the slot.
     */
    private static boolean isIntact(ByteBuffer batch, QueueSlot slot) {
        return Batch.declaredBytes(batch, 0) == batch.limit()
                && Batch.magic(batch, 0) == Batch.MAGIC
                && Batch.lastOffset(batch, 0) == slot.lastOffset()
                && Batch.leaderEpoch(batch, 0) == slot.leaderEpoch()
                && Batch.isIntact(batch);
    }

    /** Returns a cursor over the records of a verified batch. It is valid until the decompressor is next used. */
    public static RecordCursor records(ByteBuffer batch, Decompressor decompressor) {
        return new RecordCursor(decompressor.storedRecords(batch));
    }

    /** The timestamp that a consumer sees on the cursor's record. */
    public static long timestamp(ByteBuffer batch, RecordCursor record) {
        return Batch.hasLogAppendTime(batch, 0)
                ? Batch.maxTimestamp(batch, 0)
                : Batch.baseTimestamp(batch, 0) + record.timestampDelta();
    }
}
