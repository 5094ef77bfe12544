package io.tarry.store.key;

import io.tarry.store.codec.Decoder;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Environment;
import io.tarry.store.hash.BackgroundHashIndex;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.monitor.StoreMetrics;
import io.tarry.store.record.Batch;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.sorted.IndexStorage;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The part of the key index that runs on the writer thread. It only collects the positions of batches, and passes them
 * to the {@link KeyIndexer} in bulk, so an append neither updates the index nor wakes a thread each time.
 */
public final class KeyIndex implements LogIndex, AutoCloseable {
    static final String NAME = "keys";

    private static final int PENDING_WORK_WEIGHT = BackgroundHashIndex.FULL_WEIGHT / 64;
    private static final int BYTES_PER_WEIGHT = 1024;
    private static final int HASHES_PER_WEIGHT = 8;

    /**
     * A batch to index. {@code hashes} is null unless the keys were already hashed while the produce request was
     * processed.
     */
    record BatchToIndex(
            long position, int bytes, int topic, @Nullable KeyHashes hashes) {}

    private record Offer(long position, KeyHashes hashes) {}

    private final IndexStorage store;
    private final IntPredicate isIndexed;
    private final KeyIndexer indexer;
    private final Deque<Offer> offers = new ArrayDeque<>();
    private List<BatchToIndex> pendingWork = new ArrayList<>();
    private int pendingWorkWeight;

    /**
     * Creates the index. Add it to a store that has not started yet, and then run its {@link #agent}.
     *
     * @param isIndexed tells by a topic's number whether that topic's keys are indexed
     */
    public KeyIndex(
            IndexStorage store,
            Environment env,
            DecompressorPool decompressors,
            IntPredicate isIndexed,
            StoreMetrics metrics) {
        this.store = store;
        this.isIndexed = isIndexed;
        this.indexer = new KeyIndexer(store, env, decompressors, metrics.unindexedBatches());
    }

    /** The agent that does the indexing, on a thread of its own. */
    public Agent agent() {
        return indexer.hashes();
    }

    /**
     * Supplies the key hashes of the batch that is about to be added to the frame, so that the indexer need not read
     * the batch again. Call it on the writer thread, just before adding the batch.
     */
    public void offer(FrameBuilder frame, KeyHashes hashes) {
        offers.add(new Offer(frame.nextBodyPosition(), hashes));
    }

    /**
     * Completes with the positions of up to {@code limit} batches that may contain the key, in order, starting at
     * {@code fromPosition}. The lookup covers everything that had committed before the call. Any thread may call this.
     */
    public CompletableFuture<List<Long>> positionsOf(int topic, ByteBuffer key, long fromPosition, int limit) {
        long hash = KeyHashes.of(topic, key, key.position(), key.remaining());
        return store.onWriter(this::sendPendingWork)
                .thenCompose(sent -> indexer.hashes().find(hash, fromPosition, limit));
    }

    /** Asks the index to drop the keys of records that cleaning has removed from the log. Any thread may call this. */
    public void sweep() {
        indexer.hashes().sweep();
    }

    /** Whether a disk failure has turned the index off until the next start. Any thread may call this. */
    public boolean isOff() {
        return indexer.hashes().isOff();
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public void add(Entry entry) {
        if (entry.kind() != EntryKind.BATCH || Batch.isControl(entry.buffer(), entry.bodyAt())) {
            return;
        }
        Offer offer = offers.peek();
        KeyHashes hashes = offer != null && offer.position() == entry.bodyPosition()
                ? offers.remove().hashes()
                : null;
        if ((hashes == null || hashes.count() > 0) && isIndexed.test(entry.topic())) {
            pendingWork.add(new BatchToIndex(entry.bodyPosition(), entry.bodyBytes(), entry.topic(), hashes));
            pendingWorkWeight +=
                    1 + (hashes == null ? entry.bodyBytes() / BYTES_PER_WEIGHT : hashes.count() / HASHES_PER_WEIGHT);
            if (pendingWorkWeight >= PENDING_WORK_WEIGHT) {
                sendPendingWork();
            }
        }
    }

    private void sendPendingWork() {
        if (!pendingWork.isEmpty()) {
            indexer.index(pendingWork, pendingWorkWeight);
            pendingWork = new ArrayList<>();
            pendingWorkWeight = 0;
        }
    }

    @Override
    public CompletableFuture<Capture> capture() {
        sendPendingWork();
        return indexer.hashes().capture();
    }

    @Override
    public boolean isBehind() {
        return indexer.hashes().isBehind();
    }

    @Override
    public void catchUp() throws IOException {
        indexer.hashes().catchUp();
    }

    @Override
    public void load(Decoder manifest) throws IOException {
        indexer.hashes().load(manifest);
    }

    @Override
    public void clear() throws SyncFailedException {
        indexer.hashes().clear();
    }

    /** Unmaps the index's files. Close the store first. */
    @Override
    public void close() {
        indexer.hashes().close();
    }
}
