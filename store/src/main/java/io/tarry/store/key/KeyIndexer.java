package io.tarry.store.key;

import static java.util.Objects.requireNonNull;

import io.tarry.store.dispatch.IndexTaskQueue;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Environment;
import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.hash.HashIndex;
import io.tarry.store.log.format.StoredEntry;
import io.tarry.store.log.packed.PackedFile;
import io.tarry.store.log.packed.PackedSegment;
import io.tarry.store.monitor.ThrottledLog;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.record.RecordCursor;
import io.tarry.store.sorted.IndexStorage;
import io.tarry.store.sorted.RunSet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The agent that updates and searches the key index. Its thread owns the {@link HashIndex}, and other threads post
 * tasks to its {@link IndexTaskQueue}.
 */
final class KeyIndexer extends Agent implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KeyIndexer.class);

    static final int FULL_WEIGHT = 128 * 1024;
    /**
     * A sweep reads a compacted batch up to this size to see which keys it still has. The keys of a larger one all
     * count as live.
     */
    private static final int SMALL_BATCH_BYTES = 2048;

    private final IndexStorage store;
    private final HashIndex hashes;
    private final IndexTaskQueue taskQueue;
    private final DecompressorPool decompressors;
    private final ThrottledLog skippedBatches;
    private final LongAdder skippedCount;

    /** Why the index is off, or null if it is on. It stays off until a restart rebuilds it. */
    private volatile @Nullable String offBecause;

    KeyIndexer(IndexStorage store, Environment env, DecompressorPool decompressors, LongAdder skippedCount) {
        this.skippedCount = skippedCount;
        this.decompressors = decompressors;
        this.skippedBatches = new ThrottledLog(LOG, env.clock()::monotonicNs);
        this.store = store;
        this.hashes = new HashIndex(store, env, KeyIndex.NAME, this::isLive);
        this.taskQueue = new IndexTaskQueue(FULL_WEIGHT, store::wakeWriter);
    }

    IndexTaskQueue taskQueue() {
        return taskQueue;
    }

    HashIndex hashes() {
        return hashes;
    }

    void index(List<KeyIndex.BatchToIndex> pendingWork, int weight) {
        post(weight, () -> {
            try (var lease = new MappingLease()) {
                for (KeyIndex.BatchToIndex work : pendingWork) {
                    index(work, lease);
                }
            }
        });
    }

    private void index(KeyIndex.BatchToIndex work, MappingLease lease) {
        if (isOff()) {
            return;
        }
        KeyHashes keys = work.hashes() == null ? hashKeys(work, lease) : work.hashes();
        for (int i = 0; i < keys.count() && !hashes.isOverloaded(); i++) {
            hashes.add(keys.get(i), work.position());
        }
        if (hashes.isOverloaded()) {
            turnOff("its files in " + store.indexFolder(KeyIndex.NAME) + " cannot be written");
        }
    }

    /** Turns the index off. Storing records matters more than finding them by key, so the broker keeps running. */
    void turnOff(String reason) {
        offBecause = reason;
        hashes.close();
        LOG.error("{} Records are still stored and served.", offMessage(reason));
    }

    private static String offMessage(String reason) {
        return "The key index is off, because " + reason
                + ". Mend that and restart the broker, which rebuilds the index.";
    }

    boolean isOff() {
        return offBecause != null;
    }

    private KeyHashes hashKeys(KeyIndex.BatchToIndex work, MappingLease lease) {
        var keys = new KeyHashes(work.topic());
        Decompressor decompressor = decompressors.borrow();
        try {
            // The batch cannot have been cleaned away: the cleaner waits for a checkpoint, and the checkpoint waits for
            // this thread.
            ByteBuffer batch = requireNonNull(store.log().read(work.position(), work.bytes(), lease));
            for (RecordCursor record = QueuedBatches.records(batch, decompressor); record.next(); ) {
                keys.add(record);
            }
        } catch (DamagedFileException | InvalidRecordException e) {
            skippedCount.increment();
            skippedBatches.error(
                    "The key index leaves out the batch at log position {}, so its records cannot be found by key: {}",
                    work.position(),
                    e.getMessage());
        } finally {
            decompressors.giveBack(decompressor);
        }
        return keys;
    }

    CompletableFuture<List<Long>> find(long hash, long fromPosition, int limit) {
        var found = new CompletableFuture<List<Long>>();
        post(0, () -> {
            String reason = offBecause;
            if (reason != null) {
                found.completeExceptionally(new KafkaStorageException(offMessage(reason)));
                return;
            }
            var positions = new LinkedHashSet<Long>();
            try {
                hashes.visit(hash, fromPosition, position -> !positions.add(position) || positions.size() < limit);
                found.complete(List.copyOf(positions));
            } catch (DamagedFileException e) {
                found.completeExceptionally(e);
            }
        });
        return found;
    }

    CompletableFuture<LogIndex.Capture> capture() {
        var indexCapture = new CompletableFuture<LogIndex.Capture>();
        post(0, () -> indexCapture.complete(isOff() ? new IncompleteCapture() : hashes.capture()));
        return indexCapture;
    }

    void sweep() {
        post(0, hashes::sweepSoon);
    }

    private void post(int weight, IoTask task) {
        taskQueue.post(weight, task);
        wake();
    }

    @Override
    public long work() throws IOException {
        taskQueue.drain();
        if (hashes.maintain()) {
            return BUSY;
        }
        return hashes.hasUnwrittenTables() ? RunSet.RETRY_NS : IDLE;
    }

    private boolean isLive(long shortHash, long position) {
        Decompressor decompressor = decompressors.borrow();
        PackedSegment logSegment = store.log().packed().at(position);
        try (var lease = new MappingLease()) {
            if (logSegment == null
                    || !logSegment.retain(lease)
                    || logSegment.plain().has(position)) {
                return true;
            }
            PackedFile keyed = logSegment.keyed();
            if (keyed != null && keyed.bodyBytesOf(position) > SMALL_BATCH_BYTES) {
                return true;
            }
            StoredEntry checked = keyed == null ? null : keyed.find(position);
            if (checked == null) {
                return false;
            }
            for (RecordCursor record = QueuedBatches.records(checked.buffer(), decompressor); record.next(); ) {
                if (record.keyBytes() >= 0 && HashIndex.isSameHash(shortHash, hashOf(checked.topic(), record))) {
                    return true;
                }
            }
            return false;
        } catch (DamagedFileException | InvalidRecordException e) {
            return true; // Keep the pair, so that a lookup finds the damage and reports it.
        } finally {
            decompressors.giveBack(decompressor);
        }
    }

    private static long hashOf(int topic, RecordCursor record) {
        return KeyHashes.of(topic, record.buffer(), record.keyAt(), record.keyBytes());
    }

    @Override
    public void close() {
        hashes.close();
    }

    private static final class IncompleteCapture implements LogIndex.Capture {
        @Override
        public ByteBuffer sync() {
            throw new IllegalStateException("An incomplete index has no manifest");
        }

        @Override
        public boolean isComplete() {
            return false;
        }
    }
}
