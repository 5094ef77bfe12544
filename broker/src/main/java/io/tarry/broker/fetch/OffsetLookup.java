package io.tarry.broker.fetch;

import io.tarry.broker.topic.Partition;
import io.tarry.store.command.LeaderState;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.queue.BatchPrefetch;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.QueuePin;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.queue.StoreReader;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/**
 * Finds offsets by time and by leader epoch. Thread-safe. A lookup may wait for the disk, so run it on a reader thread.
 */
public final class OffsetLookup {
    /** An offset, with the timestamp and leader epoch of its record where those were asked for. */
    public record Found(long offset, long timestamp, int leaderEpoch) {
        public static final Found NOTHING = new Found(-1, RecordBatch.NO_TIMESTAMP, -1);

        /** Returns this result, or {@link #NOTHING} if a {@code read_committed} client may not see the record yet. */
        public Found ifReadable(Partition partition, boolean committedOnly) {
            return committedOnly && offset >= partition.stableOffset() ? NOTHING : this;
        }
    }

    private final StoreReader store;
    private final LeaderState leadership;
    private final DecompressorPool decompressors;

    public OffsetLookup(StoreReader store, LeaderState leadership, DecompressorPool decompressors) {
        this.store = store;
        this.leadership = leadership;
        this.decompressors = decompressors;
    }

    /** Throws unless the client's leader epoch is the current one, or -1. */
    public void checkLeaderEpoch(int clientEpoch) {
        checkLeaderEpoch(clientEpoch, leadership.leaderEpoch());
    }

    static void checkLeaderEpoch(int clientEpoch, int leaderEpoch) {
        if (clientEpoch != RecordBatch.NO_PARTITION_LEADER_EPOCH && clientEpoch != leaderEpoch) {
            throw (clientEpoch < leaderEpoch ? Errors.FENCED_LEADER_EPOCH : Errors.UNKNOWN_LEADER_EPOCH).exception();
        }
    }

    /** The end offset, or the last stable offset for a {@code read_committed} client. */
    public Found latest(Partition partition, boolean committedOnly) {
        return new Found(
                committedOnly ? partition.stableOffset() : partition.endOffset(),
                RecordBatch.NO_TIMESTAMP,
                leadership.leaderEpoch());
    }

    public Found earliest(Partition partition) {
        long offset = partition.startOffset();
        var found = new Found(offset, RecordBatch.NO_TIMESTAMP, leadership.leaderEpoch());
        return inQueue(
                partition,
                found,
                (queue, startSlot, endSlot) ->
                        new Found(offset, RecordBatch.NO_TIMESTAMP, queue.leaderEpoch(startSlot)));
    }

    /** The first record with the partition's largest timestamp. */
    public Found latestByTimestamp(Partition partition) {
        return inQueue(partition, Found.NOTHING, (queue, startSlot, endSlot) -> {
            long bound = queue.maxTimestamp(endSlot - 1);
            // The slots store a running maximum of the timestamps. The first slot that reaches the final value has the
            // record, unless the record has been deleted. In that case, scan all slots.
            long slot = Math.max(queue.slotOfTime(bound, endSlot), startSlot);
            Found best = search(partition, queue, slot, bound, /* largest= */ false);
            if (best != null) {
                return bound == RecordBatch.NO_TIMESTAMP ? Found.NOTHING : best;
            }
            best = Found.NOTHING;
            for (slot = startSlot; slot < endSlot; slot++) {
                best = Objects.requireNonNullElse(
                        search(partition, queue, slot, best.timestamp() + 1, /* largest= */ true), best);
            }
            return best;
        });
    }

    /** The first record whose timestamp is at or after this one. */
    public Found firstAtOrAfter(Partition partition, long timestamp) {
        return inQueue(partition, Found.NOTHING, (queue, startSlot, endSlot) -> {
            // The first candidate slot has the record, unless the record has been deleted.
            long firstSlot = Math.max(queue.checked(queue.slotOfTime(timestamp, endSlot), endSlot), startSlot);
            for (long slot = firstSlot; slot < endSlot; slot++) {
                Found found = search(partition, queue, slot, timestamp, /* largest= */ false);
                if (found != null) {
                    return found;
                }
            }
            return Found.NOTHING;
        });
    }

    /**
     * Searches one batch for records at or above the start offset that have at least this timestamp. Returns the first
     * such record, or if {@code largest} is set, the first with the largest timestamp. Returns null if there is none.
     */
    private @Nullable Found search(
            Partition partition, ConsumeQueue queue, long slot, long minTimestamp, boolean largest)
            throws DamagedFileException {
        Decompressor decompressor = decompressors.borrow();
        try (var lease = new MappingLease()) {
            BatchPrefetch.one(store.log(), queue, slot);
            ByteBuffer batch = PartitionBatches.read(store.log(), partition, queue, slot, lease);
            if (batch == null || Batch.maxTimestamp(batch, 0) < minTimestamp) {
                return null;
            }
            Found found = null;
            for (RecordCursor record = QueuedBatches.records(batch, decompressor);
                    (found == null || largest) && record.next(); ) {
                long offset = Batch.baseOffset(batch, 0) + record.offsetDelta();
                long timestamp = QueuedBatches.timestamp(batch, record);
                if (offset >= partition.startOffset()
                        && (found == null ? timestamp >= minTimestamp : timestamp > found.timestamp())) {
                    found = new Found(offset, timestamp, Batch.leaderEpoch(batch, 0));
                }
            }
            return found;
        } finally {
            decompressors.giveBack(decompressor);
        }
    }

    /**
     * Returns the end offset of a leader epoch. Epochs belong to the whole log, so every epoch up to the current one is
     * valid for every partition.
     */
    public EpochEnd endOfEpoch(Partition partition, int leaderEpoch) {
        if (leaderEpoch < 0 || leaderEpoch > leadership.leaderEpoch()) {
            return EpochEnd.UNKNOWN;
        }
        var atEnd = new EpochEnd(leaderEpoch, partition.endOffset());
        if (leaderEpoch == leadership.leaderEpoch()) {
            return atEnd;
        }
        // Return the start of the next epoch, because compaction may have removed the last batches of this epoch.
        return inQueue(partition, atEnd, (queue, startSlot, endSlot) -> {
            long slot = queue.slotAfterEpoch(leaderEpoch, endSlot);
            return slot == endSlot
                    ? atEnd
                    : new EpochEnd(leaderEpoch, Math.max(partition.startOffset(), queue.baseOffset(slot)));
        });
    }

    /** The size of the batches that the partition still has. */
    public long sizeBytes(Partition partition) {
        return inQueue(partition, 0L, ConsumeQueue::bytesBetween);
    }

    private interface Search<T> {
        T run(ConsumeQueue queue, long startSlot, long endSlot) throws DamagedFileException;
    }

    /**
     * Runs the search on the slots between the partition's start and end offsets, or returns {@code ifEmpty} if there
     * are none.
     */
    private <T> T inQueue(Partition partition, T ifEmpty, Search<T> search) {
        long endOffset = partition.endOffset();
        try (QueuePin pin = store.queues().pin()) {
            ConsumeQueue queue = store.queues().find(partition.topic().number(), partition.index());
            if (queue == null) {
                return ifEmpty;
            }
            long endSlot = queue.slotOfOffset(endOffset, queue.slotCount());
            long startSlot = queue.slotOfOffset(partition.startOffset(), endSlot);
            return startSlot == endSlot ? ifEmpty : search.run(queue, startSlot, endSlot);
        } catch (DamagedFileException e) {
            throw new CorruptRecordException(e.getMessage(), e);
        }
    }
}
