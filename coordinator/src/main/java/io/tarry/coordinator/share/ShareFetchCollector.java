package io.tarry.coordinator.share;

import io.tarry.broker.topic.Partition;
import io.tarry.coordinator.share.state.OffsetRange;
import io.tarry.coordinator.share.state.SharePartition;
import io.tarry.coordinator.share.state.ShareRules;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.monitor.ThrottledLog;
import io.tarry.store.queue.QueuePin;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.protocol.Errors;

/**
 * Collects the records for one share fetch. It reads a batch first and acquires the batch's offsets afterwards, so the
 * share partition's monitor is never held during a read. If another member acquires the batch first, the collector
 * moves on to the next batch. Used by one thread at a time.
 */
final class ShareFetchCollector {

    /** Bounds the work of one fetch, and the number of buffer slices in its response. */
    private static final int MAX_BATCHES = 16 * 1024;

    private final Clock clock;
    private final ThrottledLog damageLog;
    private final int maxBytes;
    private final ShareSession session;
    private final ShareQuery query;
    private final ShareRules rules;
    private final ShareResult answer;
    private long records;
    private long bytes;
    private int batches;
    private boolean ended;

    /** {@code fetchMaxBytes} is the broker's limit on one response. */
    ShareFetchCollector(
            Clock clock,
            ThrottledLog damageLog,
            int fetchMaxBytes,
            ShareSession session,
            ShareQuery query,
            ShareRules rules,
            ShareResult answer) {

        this.clock = clock;
        this.damageLog = damageLog;
        this.maxBytes = Math.min(query.maxBytes(), fetchMaxBytes);
        this.session = session;
        this.query = query;
        this.rules = rules;
        this.answer = answer;
    }

    /** Whether the fetch should respond without waiting any longer. */
    boolean isReady() {
        return records > 0 || ended || batches >= MAX_BATCHES;
    }

    /**
     * Acquires as many records as possible. Returns false if it stopped because the next read might wait for the disk.
     */
    boolean collect(Map<SharePartitionId, ShareShard.Led> shares, boolean mayWait) {
        var lock = new OffsetRange.Lock(
                session.memberId(), clock.monotonicNs() + TimeUnit.MILLISECONDS.toNanos(rules.lockMs()));
        for (Map.Entry<SharePartitionId, ShareShard.Led> each : shares.entrySet()) {
            SharePartition share = each.getValue().share();
            if (share.isFenced()) {
                ended = true; // The share partition was reset or removed, or its shard has closed. The next fetch looks
                // it up again.
            } else if (share.isOpen() && !isFull() && !collectIfOpen(each.getKey(), each.getValue(), lock, mayWait)) {
                return false;
            }
        }
        return true;
    }

    private boolean collectIfOpen(SharePartitionId id, ShareShard.Led led, OffsetRange.Lock lock, boolean mayWait) {
        ShareShard shard = led.shard();
        if (!shard.guard().tryEnter()) {
            ended = true;
            return true;
        }
        try (QueuePin pin = shard.store().queues().pin()) {
            return collect(id, led, lock, mayWait);
        } catch (DamagedFileException e) {
            damageLog.error(
                    "{} cannot be served: {}. {}",
                    led.share().partition(),
                    e.getMessage(),
                    shard.store().repairAdvice());
            failUnlessServed(answer.part(id));
            return true;
        } finally {
            shard.guard().leave();
        }
    }

    /** If records were acquired before the damage, they are returned without an error. A later fetch gets the error. */
    private void failUnlessServed(ShareResult.Part part) {
        if (part.acquired().isEmpty()) {
            part.failFetch(Errors.CORRUPT_MESSAGE.exception());
        }
    }

    private boolean isFull() {
        return ended || records >= query.maxRecords() || batches >= MAX_BATCHES;
    }

    private boolean collect(SharePartitionId id, ShareShard.Led led, OffsetRange.Lock lock, boolean mayWait)
            throws DamagedFileException {
        SharePartition share = led.share();
        Partition partition = share.partition();
        long readableEnd = rules.committedOnly() ? partition.stableOffset() : partition.endOffset();
        share.skip(0, partition.startOffset());
        share.endElapsedBackoffs();
        var cursor = new ShareBatchCursor(led.shard().store(), partition, rules.committedOnly());
        for (long offset = share.firstAvailable(0, rules);
                offset < readableEnd && !isFull();
                offset = share.firstAvailable(cursor.end(), rules)) {
            if (!mayWait && cursor.mayWaitFor(offset, clock.wallMs())) {
                return false;
            }
            batches++;
            ByteBuffer batch = cursor.read(offset, readableEnd, answer.lease(), /* verify= */ mayWait);
            // Check the start offset again. During the read, retention may have removed the batch or its aborted range.
            if (batch == null || cursor.end() <= partition.startOffset()) {
                share.skip(offset, cursor.end());
            } else if (records > 0 && bytes + batch.limit() > maxBytes) {
                ended = true;
            } else {
                share.skip(offset, Batch.baseOffset(batch, 0));
                acquire(id, led, batch, lock);
            }
        }
        return true;
    }

    private void acquire(SharePartitionId id, ShareShard.Led led, ByteBuffer batch, OffsetRange.Lock lock) {
        long end = Batch.lastOffset(batch, 0) + 1;
        long recordsBefore = records;
        for (long from = Batch.baseOffset(batch, 0);
                from < end && !ended && (!query.exact() || records < query.maxRecords()); ) {
            OffsetRange range = led.share()
                    .acquire(
                            from,
                            end,
                            query.exact() ? query.maxRecords() - records : ShareRules.MAX_LOCKS,
                            records == 0,
                            lock,
                            rules);
            if (range == null) {
                break;
            }
            answer.part(id).add(range);
            records += range.records();
            ended = rules.isLastAttempt(range.deliveries());
            from = range.end();
        }
        if (records > recordsBefore) {
            answer.part(id).add(batch);
            bytes += batch.limit();
            session.acquiredFrom(led);
        }
    }
}
