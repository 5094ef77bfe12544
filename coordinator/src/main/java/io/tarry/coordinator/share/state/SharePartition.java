package io.tarry.coordinator.share.state;

import io.tarry.broker.topic.Partition;
import io.tarry.store.env.Clock;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.common.errors.InvalidRecordStateException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/**
 * The leader's delivery state for one partition in one share group. Each unfinished record below {@link #nextOffset} is
 * in one of four sets:
 *
 * <pre>
 *  new ------> acquired ---> finished
 *               ^   |  `---> awaitingDeadLetter -> (dead letter written) -> finished
 *               |   v
 *     available &lt;- backingOff
 * </pre>
 *
 * Guarded by this object's monitor, which is never held while the log is read. Any thread may acquire records. The
 * methods that return changed ranges must run on the writer thread, so that the log has the changes in the order in
 * which they were made.
 */
public final class SharePartition {
    /**
     * With this many ranges in the backlog (backing off, available, skipped or awaiting a dead letter), no new record
     * is delivered. Each range takes about 250 bytes of heap.
     */
    static final int MAX_BACKLOG_RANGES = 250_000;

    /**
     * With fewer ranges than this, new records are delivered even if other share partitions have used up the heap
     * budget.
     */
    private static final int GUARANTEED_RANGES = 2;

    static final long NONE = Long.MAX_VALUE;

    private final ShareKey key;
    private final Partition partition;
    private final Clock clock;
    private final ShareMemory memory;
    private long countedBytes;
    private final OffsetRanges acquired = new OffsetRanges();
    private final OffsetRanges backingOff = new OffsetRanges();
    private final OffsetRanges available = new OffsetRanges();
    private final OffsetRanges awaitingDeadLetter = new OffsetRanges();

    /**
     * The ranges that are backing off, by retry time. It may still list offsets that retention has removed from
     * {@link #backingOff}.
     */
    private final Queue<OffsetRange> byRetryTime =
            new PriorityQueue<>(Comparator.comparingLong(OffsetRange::retryAtMs));

    /** Offsets with nothing to deliver, which have not been written to the log as finished yet. */
    private final OffsetRanges skipped = new OffsetRanges();

    private final Set<Partition.Watcher> watchers = new LinkedHashSet<>();
    private final AtomicBoolean inMaintenance = new AtomicBoolean();
    private long nextOffset;

    /**
     * Whether a fetch was stopped by a limit that an acknowledgement may lift. If so, the next change wakes the waiting
     * fetches.
     */
    private boolean wasFull;

    private volatile boolean open;
    private volatile boolean fenced;

    /**
     * Restores a share partition from its committed progress. {@code clock} is the delay clock, which times the
     * back-offs.
     */
    public SharePartition(ShareKey key, Partition partition, ShareProgress progress, Clock clock, ShareMemory memory) {
        this.memory = memory;
        this.key = key;
        this.partition = partition;
        this.clock = clock;
        nextOffset = progress.nextOffset();
        open = nextOffset != ShareProgress.NOT_STARTED;
        progress.unfinished().forEach(this::place);
        recount();
    }

    private synchronized void recount() {
        long bytes = fenced
                ? 0
                : ShareMemory.partitionBytes(key.groupId())
                        + (long) (acquired.size() + backlogRanges()) * ShareMemory.RANGE_BYTES;
        memory.add(bytes - countedBytes);
        countedBytes = bytes;
    }

    private int backlogRanges() {
        return byRetryTime.size() + available.size() + awaitingDeadLetter.size() + skipped.size();
    }

    public ShareKey key() {
        return key;
    }

    public Partition partition() {
        return partition;
    }

    // Lifecycle.

    /** Whether the start offset has committed, so that fetches can be served. */
    public boolean isOpen() {
        return open;
    }

    public synchronized List<OffsetRange> startAt(long offset) {
        if (nextOffset == ShareProgress.NOT_STARTED) {
            nextOffset = offset;
        }
        return List.of();
    }

    public synchronized void open() {
        open = true;
        wakeFetches();
    }

    /** Whether this share partition has been reset or removed, and so must not write to the log any more. */
    public boolean isFenced() {
        return fenced;
    }

    public synchronized void fence() {
        fenced = true;
        recount();
        wakeFetches();
    }

    /**
     * Returns false if a maintenance task is already running. Otherwise the caller must call {@link #endMaintenance}.
     */
    public boolean beginMaintenance() {
        return inMaintenance.compareAndSet(false, true);
    }

    public void endMaintenance() {
        inMaintenance.set(false);
    }

    // Fetching.

    /** Registers a watcher that is notified once, when more records may be available. */
    public synchronized void watch(Partition.Watcher watcher) {
        watchers.add(watcher);
    }

    public synchronized void unwatch(Partition.Watcher watcher) {
        watchers.remove(watcher);
    }

    private void wakeFetches() {
        watchers.forEach(Partition.Watcher::partitionChanged);
        watchers.clear();
    }

    /** Makes the records available whose back-off has elapsed. */
    public synchronized void endElapsedBackoffs() {
        while (untilNextRetryMs() <= 0) {
            OffsetRange due = byRetryTime.remove();
            backingOff
                    .cut(due.first(), due.end())
                    .forEach(range -> available.add(range.unlocked(OffsetRange.State.OPEN, 0)));
        }
    }

    /** The time until the next back-off ends, or {@link #NONE} if no record is backing off. */
    public synchronized long untilNextRetryMs() {
        OffsetRange next = byRetryTime.peek();
        return next == null ? NONE : next.retryAtMs() - clock.wallMs();
    }

    /**
     * The first offset at or after {@code from} that a member may acquire, or {@link #NONE}. It may be at or beyond the
     * partition's end offset.
     */
    public synchronized long firstAvailable(long from, ShareRules rules) {
        OffsetRange available = nextAvailable(from, rules);
        return available == null ? NONE : available.first();
    }

    private @Nullable OffsetRange nextAvailable(long from, ShareRules rules) {
        boolean hasRoom = acquired.records() < rules.maxLocks();
        OffsetRange retry = available.containingOrAfter(from);
        if (hasRoom && retry != null) {
            return retry.between(Math.max(from, retry.first()), retry.end());
        }
        if (hasRoom
                && backlogRanges() < MAX_BACKLOG_RANGES
                && (acquired.size() + backlogRanges() < GUARANTEED_RANGES || memory.hasRoomForRange())) {
            return nextOffset < from ? null : OffsetRange.undelivered(nextOffset, NONE);
        }
        wasFull = true;
        return null;
    }

    /**
     * Acquires the first available range between {@code from} and {@code end}, or as much of it as the limits allow.
     * Returns null if nothing can be acquired.
     *
     * @param isFirst whether the fetch has acquired nothing yet. Only then may it acquire a record for its last
     *     attempt.
     */
    public synchronized @Nullable OffsetRange acquire(
            long from, long end, long maxRecords, boolean isFirst, OffsetRange.Lock lock, ShareRules rules) {
        OffsetRange next = nextAvailable(from, rules);
        if (next == null || next.first() >= end) {
            return null;
        }
        boolean deliversAlone = rules.isLastAttempt(next.deliveries() + 1);
        if (deliversAlone && !isFirst) {
            return null;
        }
        long first = next.first();
        long room = deliversAlone ? 1 : Math.min(maxRecords, rules.maxLocks() - acquired.records());
        OffsetRange taken = next.between(first, Math.min(Math.min(next.end(), end), first + room))
                .deliveredUnder(lock);
        available.cut(first, taken.end());
        nextOffset = Math.max(nextOffset, taken.end());
        acquired.add(taken);
        recount();
        return taken;
    }

    /**
     * Skips offsets that have nothing to deliver: transaction markers, aborted records, and records that cleaning has
     * removed.
     */
    public synchronized void skip(long first, long end) {
        available.cut(first, end).forEach(range -> skipped.add(OffsetRange.done(range.first(), range.end())));
        backingOff.cut(first, end).forEach(range -> skipped.add(OffsetRange.done(range.first(), range.end())));
        if (first <= nextOffset && nextOffset < end) {
            skipped.add(OffsetRange.done(nextOffset, end));
            nextOffset = end;
            recount();
        }
    }

    // Changes that are written to the log. These run on the writer thread.

    /**
     * Applies all of a member's acknowledgements, or throws and applies none. As in Kafka, offsets below the start
     * offset are ignored.
     */
    public synchronized Collection<OffsetRange> acknowledge(
            List<Acknowledgement> acknowledgements, OffsetRange.Lock renewal, ShareRules rules) {
        long startOffset = startOffset();
        for (Acknowledgement acknowledgement : acknowledgements) {
            checkAcquired(Math.max(acknowledgement.first(), startOffset), acknowledgement.end(), renewal.memberId());
            if (acknowledgement.type() == AcknowledgeType.RENEW && !rules.mayRenew()) {
                throw new InvalidRecordStateException(
                        "The group may not renew locks. Set its share.renew.acknowledge.enable.");
            }
        }
        var changed = new OffsetRanges();
        for (Acknowledgement acknowledgement : acknowledgements) {
            for (OffsetRange range : acquired.cut(acknowledgement.first(), acknowledgement.end())) {
                switch (acknowledgement.type()) {
                    case ACCEPT -> changed.add(OffsetRange.done(range.first(), range.end()));
                    case RELEASE -> changed.add(release(range, /* backsOff= */ true, rules));
                    case REJECT -> changed.add(stopDelivering(range, OffsetRange.State.REJECTED, rules));
                    case RENEW -> acquired.add(range.renewedAs(renewal));
                }
            }
        }
        return afterChange(changed);
    }

    private void checkAcquired(long first, long end, String memberId) {
        if (end > nextOffset && acquired.size() > 0) {
            throw new InvalidRequestException(
                    "Offset %d has not been delivered. Acknowledge only what was.".formatted(end - 1));
        }
        for (long offset = first; offset < end; ) {
            OffsetRange range = acquired.containingOrAfter(offset);
            if (range == null || range.first() > offset || !range.isAcquiredBy(memberId)) {
                throw new InvalidRecordStateException(
                        "This member does not hold offset %d. If its lock ran out, renew it in time or raise share.record.lock.duration.ms."
                                .formatted(offset));
            }
            offset = range.end();
        }
    }

    /** Releases the acquired ranges that match the predicate. */
    public synchronized Collection<OffsetRange> releaseLocks(
            Predicate<OffsetRange> which, boolean backsOff, ShareRules rules) {
        var changed = new OffsetRanges();
        for (OffsetRange range : acquired.all().stream().filter(which).toList()) {
            acquired.cut(range.first(), range.end());
            changed.add(release(range, backsOff, rules));
        }
        return afterChange(changed);
    }

    public synchronized boolean hasAcquired(Predicate<OffsetRange> which) {
        return acquired.all().stream().anyMatch(which);
    }

    /** Whether any range could need a maintenance task. */
    public synchronized boolean needsMaintenance() {
        return acquired.size() + skipped.size() + awaitingDeadLetter.size() > 0;
    }

    public synchronized boolean hasSkipped() {
        return skipped.size() > 0;
    }

    /** Removes up to {@link ShareRules#MAX_LOCKS} skipped ranges, and returns them to be written to the log. */
    public synchronized Collection<OffsetRange> takeSkipped() {
        skipped.cut(0, startOffset());
        var changed = new OffsetRanges();
        skipped.all().stream()
                .limit(ShareRules.MAX_LOCKS)
                .toList()
                .forEach(range -> skipped.cut(range.first(), range.end()).forEach(changed::add));
        return afterChange(changed);
    }

    /** The first ranges that are waiting for a dead letter. */
    public synchronized List<OffsetRange> firstAwaitingDeadLetter(int maxRanges) {
        return awaitingDeadLetter.all().stream().limit(maxRanges).toList();
    }

    public synchronized Collection<OffsetRange> archive(List<OffsetRange> sent) {
        var changed = new OffsetRanges();
        for (OffsetRange range : sent) {
            awaitingDeadLetter.cut(range.first(), range.end());
            changed.add(OffsetRange.done(range.first(), range.end()));
        }
        return afterChange(changed);
    }

    private OffsetRange release(OffsetRange range, boolean backsOff, ShareRules rules) {
        if (range.deliveries() >= rules.maxDeliveries()) {
            return stopDelivering(range, OffsetRange.State.EXHAUSTED, rules);
        }
        long pauseMs = backsOff ? rules.backoffMsAfter(range.deliveries()) : 0;
        wakeFetches();
        return place(range.unlocked(OffsetRange.State.OPEN, pauseMs == 0 ? 0 : clock.wallMs() + pauseMs));
    }

    private OffsetRange stopDelivering(OffsetRange range, OffsetRange.State reason, ShareRules rules) {
        return rules.deadLetterTopic().isEmpty()
                ? OffsetRange.done(range.first(), range.end())
                : place(range.unlocked(reason, 0));
    }

    private OffsetRange place(OffsetRange range) {
        if (range.state() != OffsetRange.State.OPEN) {
            awaitingDeadLetter.add(range);
        } else if (range.retryAtMs() == 0) {
            available.add(range);
        } else {
            backingOff.add(range);
            byRetryTime.add(range);
        }
        return range;
    }

    private Collection<OffsetRange> afterChange(OffsetRanges changed) {
        recount();
        if (wasFull) {
            wasFull = false;
            wakeFetches();
        }
        return changed.all();
    }

    // Offsets and lag.

    /** The start offset, below which all records are finished. */
    public synchronized long startOffset() {
        return Math.min(
                Math.min(
                        Math.min(acquired.firstOffset(), available.firstOffset()),
                        Math.min(backingOff.firstOffset(), awaitingDeadLetter.firstOffset())),
                nextOffset);
    }

    public synchronized ShareLag lag() {
        if (untilNextRetryMs() <= 0) {
            endElapsedBackoffs();
            wakeFetches();
        }
        long unread = open ? Math.max(partition.endOffset() - Math.max(nextOffset, partition.startOffset()), 0) : 0;
        return new ShareLag(
                unread + acquired.records() + available.records() + backingOff.records() + awaitingDeadLetter.records(),
                backingOff.records());
    }
}
