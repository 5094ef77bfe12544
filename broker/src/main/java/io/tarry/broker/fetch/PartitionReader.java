package io.tarry.broker.fetch;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.broker.txn.AbortedRange;
import io.tarry.broker.txn.AbortedTransactions;
import io.tarry.store.command.LeaderState;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.monitor.ThrottledLog;
import io.tarry.store.queue.BatchPrefetch;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.QueuePin;
import io.tarry.store.queue.StoreReader;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the batches of a {@link CachedPartition} from one shard, up to the offsets of its last refresh. Thread-safe. */
public final class PartitionReader {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionReader.class);

    private static final int MAX_SKIPPED_SLOTS = 64 * 1024;

    /**
     * How much to read. With {@code atLeastOneBatch}, the first batch is returned even if it exceeds {@code bytes}, so
     * that the client can make progress.
     */
    record Limits(int bytes, int batches, boolean atLeastOneBatch) {}

    private final Topics topics;
    private final ReadGuard guard;
    private final StoreReader store;
    private final LeaderState leadership;
    private final OffsetLookup offsets;
    private final Clock clock;

    /** Throttled because clients retry, so one damaged batch would otherwise flood the log. */
    private final ThrottledLog damageLog;

    public PartitionReader(
            Topics topics,
            ReadGuard guard,
            StoreReader store,
            LeaderState leadership,
            OffsetLookup offsets,
            Clock clock) {
        this.topics = topics;
        this.guard = guard;
        this.store = store;
        this.leadership = leadership;
        this.offsets = offsets;
        this.clock = clock;
        this.damageLog = new ThrottledLog(LOG, clock::monotonicNs);
    }

    Topics topics() {
        return topics;
    }

    ReadGuard guard() {
        return guard;
    }

    int leaderEpoch() {
        return leadership.leaderEpoch();
    }

    boolean isLeading() {
        return leadership.isLeading();
    }

    /** Pins the queue files. The caller must keep the pin open around every method here that reads a file. */
    QueuePin pinQueues() {
        return store.queues().pin();
    }

    /** Whether reading this partition may miss the page cache. This method itself reads no file. */
    boolean mayWaitForDisk(CachedPartition cachedPartition) {
        int lastFetchedEpoch = cachedPartition.position().lastFetchedEpoch();
        if (lastFetchedEpoch >= 0 && lastFetchedEpoch < leaderEpoch()) {
            return true;
        }
        ConsumeQueue queue = queueWithData(cachedPartition);
        return queue != null
                && (cachedPartition.readsScheduleTopic()
                        || !queue.isRecent(cachedPartition.position().offset(), store.log(), clock.wallMs()));
    }

    /** Whether the response must report an error, or that the client's log has diverged. */
    boolean hasError(CachedPartition cachedPartition) {
        return problem(cachedPartition) != null;
    }

    /** How many bytes a read could return. */
    long availableBytes(CachedPartition cachedPartition) {
        ConsumeQueue queue = queueWithData(cachedPartition);
        if (queue == null) {
            return hasData(cachedPartition) ? Batch.HEADER_BYTES : 0;
        }
        long endSlot = queue.slotOfOffset(cachedPartition.readableEnd(), queue.slotCount());
        long slot = queue.slotOfOffset(cachedPartition.position().offset(), endSlot);
        return slot == endSlot
                ? Batch.HEADER_BYTES
                : Math.min(
                        queue.bytesBetween(slot, endSlot),
                        Math.max(cachedPartition.position().maxBytes(), queue.bytes(slot)));
    }

    /**
     * Returns the partition's part of a fetch response.
     *
     * @param verify whether to verify each batch, which also brings its pages into memory
     */
    FetchResult.Part read(CachedPartition cachedPartition, Limits limits, MappingLease lease, boolean verify) {
        FetchResult.Part problem = problem(cachedPartition);
        if (problem != null) {
            return problem;
        }
        FetchQuery.Key key = cachedPartition.position().key();
        ConsumeQueue queue = queueWithData(cachedPartition);
        if (!hasData(cachedPartition)) {
            return partOf(cachedPartition, List.of(), List.of(), null);
        }
        try {
            List<ByteBuffer> batches = queue == null
                    ? List.of(gapUpTo(cachedPartition.readableEnd(), cachedPartition))
                    : readUpToDamage(queue, cachedPartition, limits, lease, verify);
            List<AbortedRange> aborted = cachedPartition.isCommittedOnly() && !batches.isEmpty()
                    ? abortedAmong(batches, cachedPartition, /* mayBeCold= */ verify)
                    : List.of();
            // Check the start offset again. Since the last refresh, retention or a deletion may have removed batches,
            // or the aborted ranges of the batches that were just read.
            if (requireNonNull(cachedPartition.partition()).startOffset()
                    > cachedPartition.position().offset()) {
                return FetchResult.Part.failed(key, Errors.OFFSET_OUT_OF_RANGE);
            }
            boolean deleted = cachedPartition.partition().topic().isDeleted();
            return partOf(cachedPartition, deleted ? List.of() : batches, aborted, null);
        } catch (DamagedFileException e) {
            report(cachedPartition, e);
            return FetchResult.Part.failed(key, Errors.CORRUPT_MESSAGE);
        }
    }

    private static FetchResult.Part partOf(
            CachedPartition cachedPartition,
            List<ByteBuffer> batches,
            List<AbortedRange> aborted,
            @Nullable EpochEnd divergence) {
        int bytes = 0;
        for (ByteBuffer batch : batches) {
            bytes += batch.limit();
        }
        return new FetchResult.Part(
                cachedPartition.position().key(),
                Errors.NONE,
                cachedPartition.startOffset(),
                cachedPartition.stableOffset(),
                cachedPartition.endOffset(),
                batches,
                aborted,
                bytes,
                divergence,
                cachedPartition.preferredNode());
    }

    /**
     * Lists the aborted transactions among the batches. A client skips a listed producer's batches until it sees the
     * abort marker. So a range whose marker compaction has removed must not be listed, or the client would skip later
     * records too. The range's own records are already gone by then.
     */
    private List<AbortedRange> abortedAmong(
            List<ByteBuffer> batches, CachedPartition cachedPartition, boolean mayBeCold) throws DamagedFileException {
        Partition partition = requireNonNull(cachedPartition.partition());
        long endOffset = Batch.lastOffset(batches.get(batches.size() - 1), 0) + 1;
        List<AbortedRange> ranges = AbortedTransactions.between(
                store,
                partition,
                cachedPartition.position().offset(),
                endOffset,
                mayBeCold ? endOffset : Long.MAX_VALUE);
        if (ranges.isEmpty()) {
            return ranges;
        }
        long[] offsets =
                batches.stream().mapToLong(batch -> Batch.baseOffset(batch, 0)).toArray();
        return ranges.stream()
                .filter(range ->
                        range.markerOffset() >= endOffset || Arrays.binarySearch(offsets, range.markerOffset()) >= 0)
                .toList();
    }

    private List<ByteBuffer> readUpToDamage(
            ConsumeQueue queue, CachedPartition cachedPartition, Limits limits, MappingLease lease, boolean verify)
            throws DamagedFileException {
        var batches = new ArrayList<ByteBuffer>();
        try {
            collect(queue, cachedPartition, limits, lease, verify, batches);
        } catch (DamagedFileException e) {
            // Otherwise, return the batches before the damage. The client's next fetch gets the error.
            if (batches.isEmpty()) {
                throw e;
            }
        }
        return batches;
    }

    private void collect(
            ConsumeQueue queue,
            CachedPartition cachedPartition,
            Limits limits,
            MappingLease lease,
            boolean verify,
            List<ByteBuffer> batches)
            throws DamagedFileException {
        long offset = cachedPartition.position().offset();
        long slotCount = queue.slotCount();
        long slot = queue.checked(queue.slotOfOffset(offset, slotCount), slotCount);
        long firstToVerify = verify ? beginColdRead(queue, cachedPartition, slot, limits) : Long.MAX_VALUE;
        long roomBytes = limits.bytes();
        int skipped = 0;
        boolean isFull = false;
        for (; slot < slotCount && batches.size() < limits.batches() && skipped < MAX_SKIPPED_SLOTS; slot++) {
            queue.check(slot);
            if (queue.lastOffset(slot) >= cachedPartition.readableEnd()) {
                break;
            }
            isFull = queue.bytes(slot) > roomBytes && !(batches.isEmpty() && limits.atLeastOneBatch());
            if (isFull) {
                break;
            }
            ByteBuffer batch = slot >= firstToVerify
                    ? PartitionBatches.read(
                            store.log(), requireNonNull(cachedPartition.partition()), queue, slot, lease)
                    : store.log().read(queue.position(slot), queue.bytes(slot), lease);
            if (batch == null) {
                skipped++;
            } else {
                batches.add(batch);
                roomBytes -= batch.limit();
            }
        }
        if (verify) {
            queue.verified().add(firstToVerify, slot, clock.monotonicNs());
        }
        if (batches.isEmpty() && !isFull && limits.batches() > 0) {
            long endOffset =
                    skipped == MAX_SKIPPED_SLOTS ? queue.lastOffset(slot - 1) + 1 : cachedPartition.readableEnd();
            batches.add(gapUpTo(endOffset, cachedPartition));
        }
    }

    /** Starts to load the batches that have to be verified, and returns the slot of the first. A timer is always read anew, to make a batch of it. */
    private long beginColdRead(ConsumeQueue queue, CachedPartition cachedPartition, long slot, Limits limits)
            throws DamagedFileException {
        long first = cachedPartition.readsScheduleTopic()
                ? slot
                : queue.verified().firstToVerify(store.log(), slot, limits.bytes(), clock.monotonicNs());
        BatchPrefetch.begin(store.log(), queue, first, limits.bytes() - queue.bytesBetween(slot, first));
        return first;
    }

    /**
     * Returns an empty batch to skip offsets that have no batch at all. Cleaning the schedule topic, or a repair, can
     * leave such offsets.
     */
    private static ByteBuffer gapUpTo(long endOffset, CachedPartition cachedPartition) {
        return PartitionBatches.gap(cachedPartition.position().offset(), endOffset);
    }

    private void report(CachedPartition cachedPartition, DamagedFileException damage) {
        damageLog.error(
                "Offset {} of {} cannot be served: {}. {}",
                cachedPartition.position().offset(),
                cachedPartition.partition(),
                damage.getMessage(),
                store.repairAdvice());
    }

    private FetchResult.@Nullable Part problem(CachedPartition cachedPartition) {
        FetchQuery.Position position = cachedPartition.position();
        Partition partition = cachedPartition.partition();
        if (partition == null || cachedPartition.error() != Errors.NONE) {
            return FetchResult.Part.failed(position.key(), cachedPartition.error());
        }
        if (position.lastFetchedEpoch() >= 0 && position.offset() >= cachedPartition.startOffset()) {
            EpochEnd end = offsets.endOfEpoch(partition, position.lastFetchedEpoch());
            if (end.equals(EpochEnd.UNKNOWN)) {
                return FetchResult.Part.failed(position.key(), Errors.OFFSET_OUT_OF_RANGE);
            }
            if (end.endOffset() < position.offset()) {
                return partOf(cachedPartition, List.of(), List.of(), end);
            }
        }
        return cachedPartition.isInRange() ? null : FetchResult.Part.failed(position.key(), Errors.OFFSET_OUT_OF_RANGE);
    }

    private @Nullable ConsumeQueue queueWithData(CachedPartition cachedPartition) {
        Partition partition = cachedPartition.partition();
        return partition != null && hasData(cachedPartition)
                ? store.queues().find(partition.topic().number(), partition.index())
                : null;
    }

    private static boolean hasData(CachedPartition cachedPartition) {
        return cachedPartition.error() == Errors.NONE
                && cachedPartition.isInRange()
                && cachedPartition.position().offset() < cachedPartition.readableEnd();
    }
}
