package io.tarry.coordinator.share;

import io.tarry.broker.topic.Partition;
import io.tarry.store.env.Clock;
import io.tarry.store.env.ThrottledLog;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.queue.Pin;
import io.tarry.store.queue.StoreReader;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.protocol.Errors;

/**
 * Gathers records for one fetch. It reads a batch first and then asks for its offsets, so no lock is held during a read,
 * and a worker that loses the race for a batch just goes on to the next. Used by one thread at a time.
 */
final class Haul {

    /** Bounds the work of one fetch, and the slices in its answer. */
    private static final int MAX_BATCHES = 16 * 1024;

    private final StoreReader store;
    private final Clock clock;
    private final ThrottledLog damageLog;
    private final int maxBytes;
    private final Session session;
    private final ShareQuery query;
    private final ShareRules rules;
    private final ShareAnswer answer;
    private long records;
    private long bytes;
    private int batches;
    private boolean ended;

    /** {@code fetchMaxBytes} is the broker's limit on one answer. */
    Haul(
            StoreReader store,
            Clock clock,
            ThrottledLog damageLog,
            int fetchMaxBytes,
            Session session,
            ShareQuery query,
            ShareRules rules,
            ShareAnswer answer) {
        this.store = store;
        this.clock = clock;
        this.damageLog = damageLog;
        this.maxBytes = Math.min(query.maxBytes(), fetchMaxBytes);
        this.session = session;
        this.query = query;
        this.rules = rules;
        this.answer = answer;
    }

    /** Whether it is time to answer. */
    boolean hasNews() {
        return records > 0 || ended || batches >= MAX_BATCHES;
    }

    /** Acquires what it can. Returns false if it stopped where a read might have to wait for the disk. */
    boolean gather(Map<PartitionId, SharePartition> shares, boolean mayWait) {
        var lock =
                new Run.Lock(session.memberId(), clock.monotonicNs() + TimeUnit.MILLISECONDS.toNanos(rules.lockMs()));
        try (Pin pin = store.queues().pin()) {
            for (Map.Entry<PartitionId, SharePartition> each : shares.entrySet()) {
                SharePartition share = each.getValue();
                try {
                    if (share.isRetired()) {
                        ended = true; // The next fetch finds what has taken its place.
                    } else if (share.isOpen() && !isFull() && !gather(each.getKey(), share, lock, mayWait)) {
                        return false;
                    }
                } catch (DamagedFileException e) {
                    damageLog.error(
                            "{} cannot be served: {}. {}", share.partition(), e.getMessage(), store.repairAdvice());
                    failUnlessServed(answer.part(each.getKey()));
                }
            }
        }
        return true;
    }

    /** A worker gets what lies before the damage, and then asks again. */
    private void failUnlessServed(ShareAnswer.Part part) {
        if (part.acquired().isEmpty()) {
            part.failFetch(Errors.CORRUPT_MESSAGE.exception());
        }
    }

    private boolean isFull() {
        return ended || records >= query.maxRecords() || batches >= MAX_BATCHES;
    }

    private boolean gather(PartitionId id, SharePartition share, Run.Lock lock, boolean mayWait)
            throws DamagedFileException {
        Partition partition = share.partition();
        long readableEnd = rules.committedOnly() ? partition.stableOffset() : partition.endOffset();
        share.skip(0, partition.startOffset());
        share.readyRetries();
        var cursor = new BatchCursor(store, partition, rules.committedOnly());
        for (long offset = share.firstAvailable(0, rules);
                offset < readableEnd && !isFull();
                offset = share.firstAvailable(cursor.end(), rules)) {
            if (!mayWait && cursor.mayWaitFor(offset, clock.wallMs())) {
                return false;
            }
            batches++;
            ByteBuffer batch = cursor.read(offset, readableEnd, answer.lease(), /* verify= */ mayWait);
            // Retention may have taken the batch during the read, or the note that it was aborted.
            if (batch == null || cursor.end() <= partition.startOffset()) {
                share.skip(offset, cursor.end());
            } else if (records > 0 && bytes + batch.limit() > maxBytes) {
                ended = true;
            } else {
                share.skip(offset, Batch.baseOffset(batch, 0));
                acquire(id, share, batch, lock);
            }
        }
        return true;
    }

    private void acquire(PartitionId id, SharePartition share, ByteBuffer batch, Run.Lock lock) {
        long end = Batch.lastOffset(batch, 0) + 1;
        long recordsBefore = records;
        for (long from = Batch.baseOffset(batch, 0);
                from < end && !ended && (!query.exact() || records < query.maxRecords()); ) {
            Run run = share.acquire(
                    from,
                    end,
                    query.exact() ? query.maxRecords() - records : ShareRules.MAX_LOCKS,
                    records == 0,
                    lock,
                    rules);
            if (run == null) {
                break;
            }
            answer.part(id).add(run);
            records += run.records();
            ended = rules.isLastAttempt(run.deliveries());
            from = run.end();
        }
        if (records > recordsBefore) {
            answer.part(id).add(batch);
            bytes += batch.limit();
            session.acquiredFrom(share);
        }
    }
}
