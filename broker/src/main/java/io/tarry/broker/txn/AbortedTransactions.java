package io.tarry.broker.txn;

import io.tarry.broker.topic.Partition;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.queue.BatchPrefetch;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.QueuePin;
import io.tarry.store.queue.StoreReader;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Looks up aborted transactions on disk. The results are complete for transactions that begin below a last stable
 * offset that the caller has already read. A lookup needs an open {@link QueuePin}, and may wait for the disk. Not
 * thread-safe.
 */
public final class AbortedTransactions {
    /**
     * One search covers this many offsets, and its result is cached for neighbouring batches. A search can be long,
     * because it reads every abort that happened while an older transaction was open.
     */
    private static final int WINDOW_OFFSETS = 4096;

    private final StoreReader store;

    private @Nullable Partition windowPartition;
    private long windowStart;
    private long windowEnd;
    private Map<Long, List<AbortedRange>> windowByProducerId = Map.of();

    public AbortedTransactions(StoreReader store) {
        this.store = store;
    }

    /**
     * The aborted ranges that overlap these offsets, in the order of their markers.
     *
     * @param loadedEndOffset the partition's batches below this offset are in memory. So is the range that lies just before each of their markers.
     */
    public static List<AbortedRange> between(
            StoreReader store, Partition partition, long fromOffset, long endOffset, long loadedEndOffset)
            throws DamagedFileException {
        QueueId id = partition.id().aborts();
        ConsumeQueue queue =
                partition.lastAbortOffset() < fromOffset ? null : store.queues().find(id.topic(), id.partition());
        if (queue == null) {
            return List.of();
        }
        var ranges = new ArrayList<AbortedRange>();
        long endSlot = queue.slotCount();
        try (var lease = new MappingLease()) {
            for (long slot = queue.checked(queue.slotOfOffset(fromOffset, endSlot), endSlot); slot < endSlot; slot++) {
                queue.check(slot);
                if (queue.lastOffset(slot) >= loadedEndOffset) {
                    BatchPrefetch.one(store.log(), queue, slot);
                }
                AbortedRange range = read(store.log(), queue, slot, lease);
                if (range != null && range.firstOffset() < endOffset) {
                    ranges.add(range);
                }
                if (range != null && range.stableOffset() >= endOffset) {
                    break;
                }
            }
        }
        return ranges;
    }

    /** Returns null if cleaning has dropped the entry. */
    private static @Nullable AbortedRange read(CommitLog log, ConsumeQueue queue, long slot, MappingLease lease)
            throws DamagedFileException {
        ByteBuffer body = log.read(queue.position(slot), queue.bytes(slot), lease);
        AbortedRange range = body == null ? null : AbortedRange.read(body);
        if (body != null && range == null) {
            throw log.damageAt(queue.position(slot));
        }
        return range;
    }

    /** Whether a batch of records, below the partition's last stable offset, belongs to an aborted transaction. */
    public boolean covers(Partition partition, ByteBuffer batch) throws DamagedFileException {
        if (!Batch.isTransactional(batch, 0)) {
            return false;
        }
        long offset = Batch.baseOffset(batch, 0);
        if (!partition.equals(windowPartition) || offset < windowStart || offset >= windowEnd) {
            long end = Math.min(offset + WINDOW_OFFSETS, partition.stableOffset());
            windowByProducerId = between(store, partition, offset, end, /* loadedEndOffset= */ offset).stream()
                    .collect(Collectors.groupingBy(AbortedRange::producerId));
            windowPartition = partition;
            windowStart = offset;
            windowEnd = end;
        }
        long producerId = Batch.producerId(batch, 0);
        return windowByProducerId.getOrDefault(producerId, List.of()).stream()
                .anyMatch(range -> range.covers(producerId, offset));
    }
}
