package io.tarry.broker.fetch;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.AbortedRange;
import io.tarry.broker.txn.Aborts;
import io.tarry.store.LeaderState;
import io.tarry.store.env.Clock;
import io.tarry.store.env.ThrottledLog;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.Lease;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.Pin;
import io.tarry.store.queue.Prefetch;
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

/** Reads a subscription's batches, as of its last look. Thread-safe. */
public final class PartitionReader {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionReader.class);

    private static final int MAX_SKIPPED_SLOTS = 64 * 1024;

    /** How much to read. Past the bytes, a first batch may still be returned whole, so that the client can go on. */
    record Limits(int bytes, int batches, boolean atLeastOneBatch) {}

    private final StoreReader store;
    private final LeaderState leadership;
    private final OffsetLookup offsets;
    private final Clock clock;

    /** Clients retry, so one damaged batch would otherwise flood the log. */
    private final ThrottledLog damageLog;

    public PartitionReader(StoreReader store, LeaderState leadership, OffsetLookup offsets, Clock clock) {
        this.store = store;
        this.leadership = leadership;
        this.offsets = offsets;
        this.clock = clock;
        this.damageLog = new ThrottledLog(LOG, clock::monotonicNs);
    }

    int leaderEpoch() {
        return leadership.leaderEpoch();
    }

    boolean isLeading() {
        return leadership.isLeading();
    }

    /** Needed for all that touches a file. */
    Pin pinQueues() {
        return store.queues().pin();
    }

    /** Touches no file. */
    boolean mayWaitForDisk(Subscription subscription) {
        int lastFetchedEpoch = subscription.position().lastFetchedEpoch();
        if (lastFetchedEpoch >= 0 && lastFetchedEpoch < leaderEpoch()) {
            return true;
        }
        ConsumeQueue queue = queueWithData(subscription);
        return queue != null
                && (subscription.readsScheduleTopic()
                        || !queue.isRecent(subscription.position().offset(), store.log(), clock.wallMs()));
    }

    /** Whether the client must hear of an error, or that its log has diverged. */
    boolean isUrgent(Subscription subscription) {
        return problem(subscription) != null;
    }

    /** How many bytes a read could return. */
    long availableBytes(Subscription subscription) {
        ConsumeQueue queue = queueWithData(subscription);
        if (queue == null) {
            return hasData(subscription) ? Batch.HEADER_BYTES : 0;
        }
        long endSlot = queue.slotOfOffset(subscription.readableEnd(), queue.slotCount());
        long slot = queue.slotOfOffset(subscription.position().offset(), endSlot);
        return slot == endSlot
                ? Batch.HEADER_BYTES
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
        ConsumeQueue queue = queueWithData(subscription);
        if (!hasData(subscription)) {
            return partOf(subscription, List.of(), List.of(), null);
        }
        try {
            List<ByteBuffer> batches = queue == null
                    ? List.of(gapUpTo(subscription.readableEnd(), subscription))
                    : readUpToDamage(queue, subscription, limits, lease, verify);
            List<AbortedRange> aborted = subscription.isCommittedOnly() && !batches.isEmpty()
                    ? abortedAmong(batches, subscription)
                    : List.of();
            // Since the last look, retention or a deletion may have taken batches, or the ranges that go with those
            // read.
            if (requireNonNull(subscription.partition()).startOffset()
                    > subscription.position().offset()) {
                return FetchResult.Part.failed(key, Errors.OFFSET_OUT_OF_RANGE);
            }
            boolean deleted = subscription.partition().topic().isDeleted();
            return partOf(subscription, deleted ? List.of() : batches, aborted, null);
        } catch (DamagedFileException e) {
            report(subscription, e);
            return FetchResult.Part.failed(key, Errors.CORRUPT_MESSAGE);
        }
    }

    private static FetchResult.Part partOf(
            Subscription subscription,
            List<ByteBuffer> batches,
            List<AbortedRange> aborted,
            @Nullable EpochEnd divergence) {
        int bytes = 0;
        for (ByteBuffer batch : batches) {
            bytes += batch.limit();
        }
        return new FetchResult.Part(
                subscription.position().key(),
                Errors.NONE,
                subscription.startOffset(),
                subscription.stableOffset(),
                subscription.endOffset(),
                batches,
                aborted,
                bytes,
                divergence);
    }

    /**
     * A client skips a listed producer's batches until it meets the marker. So a range whose marker compaction has taken,
     * by when its records are gone too, must not be listed.
     */
    private List<AbortedRange> abortedAmong(List<ByteBuffer> batches, Subscription subscription)
            throws DamagedFileException {
        Partition partition = requireNonNull(subscription.partition());
        long endOffset = Batch.lastOffset(batches.get(batches.size() - 1), 0) + 1;
        List<AbortedRange> ranges =
                Aborts.between(store, partition, subscription.position().offset(), endOffset);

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
            ConsumeQueue queue, Subscription subscription, Limits limits, Lease lease, boolean verify)
            throws DamagedFileException {
        var batches = new ArrayList<ByteBuffer>();
        try {
            collect(queue, subscription, limits, lease, verify, batches);
        } catch (DamagedFileException e) {
            if (batches.isEmpty()) { // Otherwise the client gets what lies before the damage, and then asks again.
                throw e;
            }
        }
        return batches;
    }

    private void collect(
            ConsumeQueue queue,
            Subscription subscription,
            Limits limits,
            Lease lease,
            boolean verify,
            List<ByteBuffer> batches)
            throws DamagedFileException {
        long offset = subscription.position().offset();
        long slotCount = queue.slotCount();
        long slot = queue.checked(queue.slotOfOffset(offset, slotCount), slotCount);
        if (verify) {
            Prefetch.begin(store.log(), queue, slot, limits.bytes());
        }
        long roomBytes = limits.bytes();
        int skipped = 0;
        for (; slot < slotCount && batches.size() < limits.batches() && skipped < MAX_SKIPPED_SLOTS; slot++) {
            queue.check(slot);
            if (queue.lastOffset(slot) >= subscription.readableEnd()) {
                break;
            }
            if (queue.bytes(slot) > roomBytes && !(batches.isEmpty() && limits.atLeastOneBatch())) {
                return;
            }
            ByteBuffer batch = verify
                    ? StoredBatches.read(store.log(), requireNonNull(subscription.partition()), queue, slot, lease)
                    : store.log().read(queue.position(slot), queue.bytes(slot), lease);
            if (batch == null) {
                skipped++;
            } else {
                batches.add(batch);
                roomBytes -= batch.limit();
            }
        }
        if (batches.isEmpty() && limits.batches() > 0) {
            long endOffset = skipped == MAX_SKIPPED_SLOTS ? queue.lastOffset(slot - 1) + 1 : subscription.readableEnd();
            batches.add(gapUpTo(endOffset, subscription));
        }
    }

    /** Cleaning the schedule topic, or a repair, can leave offsets with no batch at all. */
    private static ByteBuffer gapUpTo(long endOffset, Subscription subscription) {
        return StoredBatches.gap(subscription.position().offset(), endOffset);
    }

    private void report(Subscription subscription, DamagedFileException damage) {
        damageLog.error(
                "Offset {} of {} cannot be served: {}. {}",
                subscription.position().offset(),
                subscription.partition(),
                damage.getMessage(),
                store.repairAdvice());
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
                return partOf(subscription, List.of(), List.of(), end);
            }
        }
        return subscription.isInRange() ? null : FetchResult.Part.failed(position.key(), Errors.OFFSET_OUT_OF_RANGE);
    }

    private @Nullable ConsumeQueue queueWithData(Subscription subscription) {
        Partition partition = subscription.partition();
        return partition != null && hasData(subscription)
                ? store.queues().find(partition.topic().number(), partition.index())
                : null;
    }

    private static boolean hasData(Subscription subscription) {
        return subscription.error() == Errors.NONE
                && subscription.isInRange()
                && subscription.position().offset() < subscription.readableEnd();
    }
}
