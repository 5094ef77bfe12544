package io.tarry.broker.fetch;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.topic.Partition;
import io.tarry.store.Store;
import io.tarry.store.file.Lease;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/** Finds offsets by time and by leader epoch. Thread-safe. A lookup may wait for the disk, so run it on a reader thread. */
public final class OffsetLookup {
    /** An offset, with the timestamp and leader epoch of its record where those were asked for. */
    public record Found(long offset, long timestamp, int leaderEpoch) {
        public static final Found NOTHING = new Found(-1, RecordBatch.NO_TIMESTAMP, -1);
    }

    private final Store store;
    private final DecompressorPool decompressors;

    public OffsetLookup(Store store, DecompressorPool decompressors) {
        this.store = store;
        this.decompressors = decompressors;
    }

    /** Throws unless the client has the current leader epoch, or names none. */
    public void checkLeaderEpoch(int clientEpoch) {
        checkLeaderEpoch(clientEpoch, store.leaderEpoch());
    }

    static void checkLeaderEpoch(int clientEpoch, int leaderEpoch) {
        if (clientEpoch != RecordBatch.NO_PARTITION_LEADER_EPOCH && clientEpoch != leaderEpoch) {
            throw (clientEpoch < leaderEpoch ? Errors.FENCED_LEADER_EPOCH : Errors.UNKNOWN_LEADER_EPOCH).exception();
        }
    }

    public Found latest(Partition partition) {
        return new Found(partition.endOffset(), RecordBatch.NO_TIMESTAMP, store.leaderEpoch());
    }

    public Found earliest(Partition partition) {
        long offset = partition.startOffset();
        ConsumeQueue queue = queueOf(partition);
        long endSlot = queue == null ? 0 : queue.slotCount();
        long slot = queue == null ? 0 : queue.slotOfOffset(offset, endSlot);
        return new Found(
                offset,
                RecordBatch.NO_TIMESTAMP,
                queue != null && slot < endSlot ? queue.leaderEpoch(slot) : store.leaderEpoch());
    }

    /** The first record with the partition's largest timestamp. */
    public Found latestByTimestamp(Partition partition) {
        ConsumeQueue queue = queueOf(partition);
        long endSlot = queue == null ? 0 : queue.slotOfOffset(partition.endOffset(), queue.slotCount());
        long timestamp = queue == null || endSlot == 0 ? RecordBatch.NO_TIMESTAMP : queue.maxTimestamp(endSlot - 1);
        return timestamp == RecordBatch.NO_TIMESTAMP ? Found.NOTHING : firstAtOrAfter(partition, timestamp);
    }

    /** The first record whose timestamp is at or after this one. */
    public Found firstAtOrAfter(Partition partition, long timestamp) {
        ConsumeQueue queue = queueOf(partition);
        if (queue == null) {
            return Found.NOTHING;
        }
        long startOffset = partition.startOffset();
        long endSlot = queue.slotOfOffset(partition.endOffset(), queue.slotCount());
        // The first slot has the record, unless that lies below the start offset.
        long firstSlot = Math.max(queue.slotOfTime(timestamp, endSlot), queue.slotOfOffset(startOffset, endSlot));
        try (var lease = new Lease()) {
            for (long slot = firstSlot; slot < endSlot; slot++) {
                ByteBuffer batch = store.log().read(queue.position(slot), queue.bytes(slot), lease);
                Found found = Batch.maxTimestamp(batch, 0) < timestamp ? null : search(batch, timestamp, startOffset);
                if (found != null) {
                    return found;
                }
            }
        }
        return Found.NOTHING;
    }

    private @Nullable Found search(ByteBuffer batch, long wantedTimestamp, long startOffset) {
        if (!Batch.isIntact(batch)) {
            throw new CorruptRecordException(
                    "The batch at offset " + Batch.baseOffset(batch, 0) + " is damaged on the broker's disk.");
        }
        Decompressor decompressor = decompressors.borrow();
        try {
            var record = new RecordCursor(requireNonNull(decompressor.records(batch, Integer.MAX_VALUE)));
            while (record.next()) {
                long offset = Batch.baseOffset(batch, 0) + record.offsetDelta();
                long timestamp = Batch.hasLogAppendTime(batch, 0)
                        ? Batch.maxTimestamp(batch, 0)
                        : Batch.baseTimestamp(batch, 0) + record.timestampDelta();
                if (timestamp >= wantedTimestamp && offset >= startOffset) {
                    return new Found(offset, timestamp, Batch.leaderEpoch(batch, 0));
                }
            }
            return null;
        } finally {
            decompressors.giveBack(decompressor);
        }
    }

    /** Where an epoch's records end. Every epoch up to the current one has existed, for all partitions alike. */
    public EpochEnd endOfEpoch(Partition partition, int leaderEpoch) {
        if (leaderEpoch < 0 || leaderEpoch > store.leaderEpoch()) {
            return EpochEnd.UNKNOWN;
        }
        long endOffset = partition.endOffset();
        ConsumeQueue queue = queueOf(partition);
        if (queue == null || leaderEpoch == store.leaderEpoch()) {
            return new EpochEnd(leaderEpoch, endOffset);
        }
        long slot = queue.slotAfterEpoch(leaderEpoch, queue.slotCount());
        return new EpochEnd(
                leaderEpoch, Math.max(partition.startOffset(), slot == 0 ? 0 : queue.lastOffset(slot - 1) + 1));
    }

    /** The size of the batches that the partition still has. */
    public long sizeBytes(Partition partition) {
        ConsumeQueue queue = queueOf(partition);
        long endSlot = queue == null ? 0 : queue.slotCount();
        return queue == null ? 0 : queue.bytesBetween(queue.slotOfOffset(partition.startOffset(), endSlot), endSlot);
    }

    private @Nullable ConsumeQueue queueOf(Partition partition) {
        return store.queues().find(partition.topic().number(), partition.index());
    }
}
