package io.tarry.broker.produce;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.Admission;
import io.tarry.broker.txn.Claim;
import io.tarry.broker.txn.Transactor;
import io.tarry.scheduler.Scheduler;
import io.tarry.scheduler.header.DelayRules;
import io.tarry.store.Store;
import io.tarry.store.env.Clock;
import io.tarry.store.env.ThrottledLog;
import io.tarry.store.key.KeyIndex;
import io.tarry.store.memory.HeapLimits;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Takes producers' batches. Thread-safe. */
public final class Appends {
    private static final CompletableFuture<?> QUEUED = CompletableFuture.completedFuture(null);

    private final Store store;
    private final Scheduler scheduler;
    private final Admission admission;
    private final KeyIndex keyIndex;
    private final AppendLimits limits;
    private final DecompressorPool decompressors;
    private final DelayRules delayRules;
    private final Clock clock;
    private final RewriteMemory memory;
    private final int maxInflatedBytes;
    /** Producers with {@code acks=0}, and old clients, never see the reason for a refusal. */
    private final ThrottledLog refusals;

    private final NearMissLog nearMisses;

    public Appends(
            Store store,
            Scheduler scheduler,
            Admission admission,
            KeyIndex keyIndex,
            AppendLimits limits,
            DecompressorPool decompressors,
            HeapLimits heap,
            DelayRules delayRules,
            Clock clock) {
        this.limits = limits;
        this.store = store;
        this.scheduler = scheduler;
        this.admission = admission;
        this.keyIndex = keyIndex;
        this.decompressors = decompressors;
        this.delayRules = delayRules;
        this.memory = new RewriteMemory(heap.rewriteBytes());
        this.maxInflatedBytes = (int) Math.min(heap.inflatedBatchBytes(), Integer.MAX_VALUE);
        this.clock = clock;
        this.refusals = new ThrottledLog(LoggerFactory.getLogger(Appends.class), clock::monotonicNs);
        this.nearMisses = new NearMissLog(clock);
    }

    /**
     * Checks a batch on the calling thread. The result must be either submitted or discarded.
     *
     * @param batch fills its buffer, which may be patched, and must stay valid until the listener is called
     * @param transactor null if the request names no transactional id
     * @throws ApiException if the batch is refused
     * @throws Effort.TooHeavyException if the effort is a quick one, and not enough
     */
    public Append prepare(
            Partition partition,
            ByteBuffer batch,
            @Nullable Transactor transactor,
            Effort effort,
            Append.Listener listener) {
        Decompressor decompressor = null;
        try {
            var check = new BatchCheck(partition, batch, clock.wallMs());
            check.header();
            Claim claim = claimOf(batch, transactor);
            ByteBuffer records;
            if (Batch.codec(batch, 0) == CompressionType.NONE) {
                records = batch.slice(Batch.HEADER_BYTES, batch.limit() - Batch.HEADER_BYTES);
                effort.spend(records.limit());
            } else {
                decompressor = decompressors.borrow();
                records = effort.inflate(decompressor, batch, partition.maxBatchBytes(), maxInflatedBytes);
            }
            check.records(records);
            Payload payload = check.needsRewrite() ? rewrite(check, records, effort) : check.asSent();
            nearMisses.note(partition, check.headerNames());
            return new Append(partition, payload, claim, scheduler, admission, keyIndex, limits, listener);
        } catch (ApiException refusal) {
            refusals.warn(
                    "Refused a batch for {} ({} so far): {}", partition, refusals.count() + 1, refusal.getMessage());
            throw refusal;
        } finally {
            if (decompressor != null) {
                decompressors.giveBack(decompressor);
            }
        }
    }

    private static @Nullable Claim claimOf(ByteBuffer batch, @Nullable Transactor transactor) {
        if (!Batch.isTransactional(batch, 0)) {
            return null;
        }
        if (transactor == null) {
            throw new TransactionalIdAuthorizationException(
                    "A request with a transactional batch must name its transactional id.");
        }
        return transactor.as(Batch.producerId(batch, 0), Batch.producerEpoch(batch, 0));
    }

    private Payload rewrite(BatchCheck check, ByteBuffer records, Effort effort) {
        var rewrite = new BatchRewrite(check, records, delayRules);
        effort.spendOnRewrite(records.limit());
        Runnable release = memory.take(rewrite.expectedBytes());
        try {
            return rewrite.run(release);
        } catch (RuntimeException e) {
            release.run();
            throw e;
        }
    }

    /**
     * Queues the appends of one request, in order. Call {@link #wakeWriter} after the last request of a burst.
     *
     * <p>A request with cancels or timer ids may have to wait for earlier ones to be looked up. The result completes when it has
     * been queued, and the sender must submit nothing else until then, or that would overtake it.
     */
    public CompletableFuture<?> submit(List<Append> request) {
        long idBytes = 0;
        for (int i = 0; i < request.size(); i++) {
            idBytes += request.get(i).idBytes();
        }
        if (idBytes == 0) {
            request.forEach(store::enqueue);
            return QUEUED;
        }
        CompletableFuture<?> queued = scheduler.idBacklog().admit(idBytes, () -> {
            request.forEach(Append::admitted);
            request.forEach(store::enqueue);
        });
        return queued.isDone() ? queued : queued.thenRun(store::wakeWriter);
    }

    public void wakeWriter() {
        store.submitQueued();
    }

    /** How many batches have been refused since the start. */
    public long refusedBatches() {
        return refusals.count();
    }

    /** How many records since the start had a header that is almost a delay header, such as {@code x_delay}. */
    public long nearMissRecords() {
        return nearMisses.count();
    }
}
