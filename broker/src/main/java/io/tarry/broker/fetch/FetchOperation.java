package io.tarry.broker.fetch;

import static java.util.Objects.requireNonNullElse;

import io.tarry.broker.access.Permissions;
import io.tarry.store.file.MappingLease;
import io.tarry.store.memory.ByteBudget;
import java.util.ArrayList;
import java.util.function.IntFunction;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;
import org.jspecify.annotations.Nullable;

/**
 * One fetch within its session. Decides whether there is enough data to respond, and builds the response. Its
 * {@link LongPoll} runs it on one thread at a time.
 */
final class FetchOperation implements LongPoll.Source<FetchResult> {
    /** The heap that a batch's buffer slice takes until the response has been sent, whatever the batch's size. */
    private static final int BATCH_HEAP_BYTES = 80;

    private static final int MAX_HEAP_BYTES = 16 * 1024 * BATCH_HEAP_BYTES;

    /** A fetch may always use this much heap, however many responses are waiting to be sent. */
    private static final int MIN_HEAP_BYTES = 64 * BATCH_HEAP_BYTES;

    private final FetchQuery query;
    private final Permissions permissions;
    private final FetchSession session;
    private final PartitionReader own;
    private final IntFunction<@Nullable PartitionReader> readers;
    private final ByteBudget answerMemory;
    private final int maxBytes;

    private boolean cold;
    private boolean lostPartition;

    FetchOperation(
            FetchQuery query,
            Permissions permissions,
            FetchSession session,
            PartitionReader own,
            IntFunction<@Nullable PartitionReader> readers,
            ByteBudget answerMemory,
            int maxBytes) {
        this.answerMemory = answerMemory;
        this.permissions = permissions;
        this.query = query;
        this.session = session;
        this.own = own;
        this.readers = readers;
        this.maxBytes = maxBytes;
    }

    @Override
    public void begin(Runnable wake) {
        session.onChange(wake);
    }

    @Override
    public void watch() {
        session.watchActive();
    }

    @Override
    public FetchResult emptyAnswer() {
        return FetchResult.failed(Errors.NONE);
    }

    @Override
    public void end(boolean failed) {
        if (failed) {
            session.close();
        }
        session.release();
    }

    @Override
    public boolean check() {
        session.collectChanges();
        cold = false;
        for (CachedPartition cachedPartition : session.active()) {
            boolean wasKnown = cachedPartition.partition() != null;
            cachedPartition.refresh(own.topics(), readers, query, permissions);
            lostPartition |= wasKnown && cachedPartition.partition() == null;
            cold = cold || requireNonNullElse(cachedPartition.reader(), own).mayWaitForDisk(cachedPartition);
        }
        return cold;
    }

    @Override
    public @Nullable FetchResult answerIfReady(boolean waitIsOver) {
        try (var pinned = new PinnedReaders(own)) {
            return waitIsOver || isReady(pinned) ? read(pinned) : null;
        }
    }

    /** Whether there are enough bytes, or an error that the client should act on. */
    private boolean isReady(PinnedReaders pinned) {
        long wantedBytes = Math.min(query.minBytes(), maxBytes);
        int unknown = 0;
        for (CachedPartition cachedPartition : session.active()) {
            PartitionReader reader = pinned.readerOf(cachedPartition);
            if (cachedPartition.isUnknown()) {
                unknown++; // As in Kafka, an unknown partition does not cut short the wait for the others.
            } else if (cachedPartition.isRedirected() || reader.hasError(cachedPartition)) {
                return true;
            } else if (wantedBytes > 0) {
                wantedBytes -= reader.availableBytes(cachedPartition);
            }
        }
        return wantedBytes <= 0 || lostPartition || unknown == session.size();
    }

    private FetchResult read(PinnedReaders pinned) {
        boolean incremental = query.sessionEpoch() != FetchMetadata.INITIAL_EPOCH
                && query.sessionEpoch() != FetchMetadata.FINAL_EPOCH;
        var parts = new ArrayList<FetchResult.Part>();
        var served = new ArrayList<CachedPartition>();
        var lease = new MappingLease();
        int bytes = 0;
        // Responses shrink as slow consumers use up the memory budget, so that no fetch has to wait for memory.
        int roomBytes = (int) Math.min(Math.max(answerMemory.freeBytes() / 4, MIN_HEAP_BYTES), MAX_HEAP_BYTES);
        int heapBytes = 0;
        try {
            for (CachedPartition cachedPartition : incremental ? session.active() : session.all()) {
                // Batches of the schedule topic are built on the heap.
                boolean copies = cachedPartition.readsScheduleTopic();
                int allowedBytes = Math.min(cachedPartition.position().maxBytes(), maxBytes - bytes);
                var limits = new PartitionReader.Limits(
                        copies ? Math.min(allowedBytes, roomBytes - heapBytes) : allowedBytes,
                        (roomBytes - heapBytes) / BATCH_HEAP_BYTES,
                        /* atLeastOneBatch= */ bytes == 0);
                FetchResult.Part part =
                        pinned.readerOf(cachedPartition).read(cachedPartition, limits, lease, /* verify= */ cold);
                if (cachedPartition.report(part) || !incremental) {
                    parts.add(part);
                }
                if (part.bytes() > 0) {
                    served.add(cachedPartition);
                    bytes += part.bytes();
                    heapBytes += part.batches().size() * BATCH_HEAP_BYTES + (copies ? part.bytes() : 0);
                }
            }
        } catch (RuntimeException | Error e) {
            lease.close();
            throw e;
        }
        if (heapBytes > 0) {
            lease.retain(answerMemory, heapBytes);
        }
        // Move the partitions that returned data to the back, so that a busy partition cannot starve the rest.
        served.forEach(session.active()::remove);
        session.active().addAll(served);
        return new FetchResult(Errors.NONE, session.id(), parts, lease);
    }
}
