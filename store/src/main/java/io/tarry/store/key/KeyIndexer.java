package io.tarry.store.key;

import static java.util.Objects.requireNonNull;

import io.tarry.store.env.Environment;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.hash.BackgroundHashIndex;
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
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.InvalidRecordException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The part of the key index that runs on the index's own thread. It adds the keys of batches, and says which of them cleaning has removed. */
final class KeyIndexer {
    private static final Logger LOG = LoggerFactory.getLogger(KeyIndexer.class);

    /**
     * A sweep reads a compacted batch up to this size to see which keys it still has. The keys of a larger one all
     * count as live.
     */
    private static final int SMALL_BATCH_BYTES = 2048;

    private final IndexStorage store;
    private final BackgroundHashIndex hashes;

    private final DecompressorPool decompressors;
    private final ThrottledLog skippedBatches;
    private final LongAdder skippedCount;

    KeyIndexer(IndexStorage store, Environment env, DecompressorPool decompressors, LongAdder skippedCount) {
        this.skippedCount = skippedCount;
        this.decompressors = decompressors;
        this.skippedBatches = new ThrottledLog(LOG, env.clock()::monotonicNs);
        this.store = store;
        this.hashes = new BackgroundHashIndex(store, env, KeyIndex.NAME, "key index", this::isLive);
    }

    BackgroundHashIndex hashes() {
        return hashes;
    }

    void index(List<KeyIndex.BatchToIndex> pendingWork, int weight) {
        hashes.update(weight, () -> {
            try (var lease = new MappingLease()) {
                for (KeyIndex.BatchToIndex work : pendingWork) {
                    index(work, lease);
                }
            }
        });
    }

    private void index(KeyIndex.BatchToIndex work, MappingLease lease) {
        KeyHashes keys = work.hashes() == null ? hashKeys(work, lease) : work.hashes();
        for (int i = 0; i < keys.count(); i++) {
            hashes.add(keys.get(i), work.position());
        }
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
}
