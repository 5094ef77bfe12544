package io.tarry.store.queue;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads stored batches, which may have lain on the disk for years. */
public final class QueuedBatches {
    private QueuedBatches() {}

    /** Returns a slot's batch, checked, or null if it has been cleaned away. It is valid until the lease is closed. */
    public static @Nullable ByteBuffer read(CommitLog log, ConsumeQueue queue, long slotIndex, MappingLease lease)
            throws DamagedFileException {
        QueueSlot slot = queue.slot(slotIndex);
        ByteBuffer batch = log.read(slot.position(), slot.bytes(), lease);
        if (batch != null && !isIntact(batch, slot)) {
            throw log.damageAt(slot.position());
        }
        return batch;
    }

    /** The same for a batch that is read without its neighbours in the log. */
    public static @Nullable ByteBuffer readAlone(CommitLog log, ConsumeQueue queue, long slotIndex, MappingLease lease)
            throws DamagedFileException {
        BatchPrefetch.one(log, queue, slotIndex);
        return read(log, queue, slotIndex, lease);
    }

    /** The batch's CRC leaves out its first fields, so those are compared with the slot. */
    private static boolean isIntact(ByteBuffer batch, QueueSlot slot) {
        return Batch.declaredBytes(batch, 0) == batch.limit()
                && Batch.magic(batch, 0) == Batch.MAGIC
                && Batch.lastOffset(batch, 0) == slot.lastOffset()
                && Batch.leaderEpoch(batch, 0) == slot.leaderEpoch()
                && Batch.isIntact(batch);
    }

    /** The records of a sound batch, valid until the decompressor is next used. */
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
