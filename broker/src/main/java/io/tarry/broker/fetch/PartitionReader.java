package io.tarry.broker.fetch;

import io.tarry.broker.topic.Partition;
import io.tarry.store.Store;
import io.tarry.store.env.Clock;
import io.tarry.store.file.Lease;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a subscription's batches, as of its last look. Thread-safe. */
final class PartitionReader {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionReader.class);

    /** How much to read. Past the bytes, a first batch may still be returned whole, so that the client can go on. */
    record Limits(int bytes, int batches, boolean atLeastOneBatch) {}

    private final Store store;
    private final OffsetLookup offsets;
    private final Clock clock;

    /** Clients retry, so one damaged batch would otherwise flood the log. */
    private volatile long lastDamagedPosition = -1;

    PartitionReader(Store store, OffsetLookup offsets, Clock clock) {
        this.store = store;
        this.offsets = offsets;
        this.clock = clock;
    }

    int leaderEpoch() {
        return store.leaderEpoch();
    }

    /** Touches no file. */
    boolean mayWaitForDisk(Subscription subscription) {
        int lastFetchedEpoch = subscription.position().lastFetchedEpoch();
        if (lastFetchedEpoch >= 0 && lastFetchedEpoch < leaderEpoch()) {
            return true;
        }
        ConsumeQueue queue = queueWithData(subscription);
        return queue != null
                && !queue.isRecent(subscription.position().offset(), store.log().end(), clock.wallMs());
    }

    /** Whether the client must hear of an error, or that its log has diverged. */
    boolean isUrgent(Subscription subscription) {
        return problem(subscription) != null;
    }

    /** How many bytes a read could return. */
    long availableBytes(Subscription subscription) {
        ConsumeQueue queue = queueWithData(subscription);
        if (queue == null) {
            return 0;
        }
        long endSlot = queue.slotOfOffset(subscription.endOffset(), queue.slotCount());
        long slot = queue.slotOfOffset(subscription.position().offset(), endSlot);
        return slot == endSlot
                ? 0
                : Math.min(
                        queue.bytesBetween(slot, endSlot),
                        Math.max(subscription.position().maxBytes(), queue.bytes(slot)));
    }

    /**
     * Returns the subscription's share of an answer.
     *
     * @param verify whether to check each batch, which also brings its pages into memory
     */
    FetchResult.Part read(Subscription subscription, Limits limits, Lease lease, boolean verify) {
        FetchResult.Part problem = problem(subscription);
        if (problem != null) {
            return problem;
        }
        FetchQuery.Key key = subscription.position().key();
        var batches = new ArrayList<ByteBuffer>();
        int bytes = 0;
        ConsumeQueue queue = queueWithData(subscription);
        if (queue != null) {
            long endSlot = queue.slotOfOffset(subscription.endOffset(), queue.slotCount());
            long firstSlot = queue.slotOfOffset(subscription.position().offset(), endSlot);
            for (long slot = firstSlot; slot < endSlot && batches.size() < limits.batches(); slot++) {
                int batchBytes = queue.bytes(slot);
                if (batchBytes > (long) limits.bytes() - bytes && !(slot == firstSlot && limits.atLeastOneBatch())) {
                    break;
                }
                ByteBuffer batch = store.log().read(queue.position(slot), batchBytes, lease);
                if (verify && !isSound(batch, queue, slot)) {
                    if (slot == firstSlot) {
                        return damaged(subscription, queue.position(slot));
                    }
                    break;
                }
                batches.add(batch);
                bytes += batchBytes;
            }
        }
        return new FetchResult.Part(
                key, Errors.NONE, subscription.startOffset(), subscription.endOffset(), batches, bytes, null);
    }

    /** The batch's CRC leaves out its first fields, so those are compared with the queue. */
    private static boolean isSound(ByteBuffer batch, ConsumeQueue queue, long slot) {
        return Batch.declaredBytes(batch, 0) == batch.limit()
                && Batch.magic(batch, 0) == Batch.MAGIC
                && Batch.lastOffset(batch, 0) == queue.lastOffset(slot)
                && Batch.leaderEpoch(batch, 0) == queue.leaderEpoch(slot)
                && Batch.isIntact(batch);
    }

    private FetchResult.Part damaged(Subscription subscription, long position) {
        if (lastDamagedPosition != position) {
            lastDamagedPosition = position;
            LOG.error(
                    "Offset {} of {} cannot be served: {}. Restore the data folder from a backup, or move consumers past that batch.",
                    subscription.position().offset(),
                    subscription.partition(),
                    store.log().damageAt(position).getMessage());
        }
        return FetchResult.Part.failed(subscription.position().key(), Errors.CORRUPT_MESSAGE);
    }

    private FetchResult.@Nullable Part problem(Subscription subscription) {
        FetchQuery.Position position = subscription.position();
        Partition partition = subscription.partition();
        if (partition == null || subscription.error() != Errors.NONE) {
            return FetchResult.Part.failed(position.key(), subscription.error());
        }
        if (position.lastFetchedEpoch() >= 0 && position.offset() >= subscription.startOffset()) {
            EpochEnd end = offsets.endOfEpoch(partition, position.lastFetchedEpoch());
            if (end.equals(EpochEnd.UNKNOWN)) {
                return FetchResult.Part.failed(position.key(), Errors.OFFSET_OUT_OF_RANGE);
            }
            if (end.endOffset() < position.offset()) {
                return new FetchResult.Part(
                        position.key(),
                        Errors.NONE,
                        subscription.startOffset(),
                        subscription.endOffset(),
                        List.of(),
                        0,
                        end);
            }
        }
        return subscription.isInRange() ? null : FetchResult.Part.failed(position.key(), Errors.OFFSET_OUT_OF_RANGE);
    }

    private @Nullable ConsumeQueue queueWithData(Subscription subscription) {
        Partition partition = subscription.partition();
        boolean hasData = subscription.error() == Errors.NONE
                && subscription.isInRange()
                && subscription.position().offset() < subscription.endOffset();
        return partition != null && hasData
                ? store.queues().find(partition.topic().number(), partition.index())
                : null;
    }
}
