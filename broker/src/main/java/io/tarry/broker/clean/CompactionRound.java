package io.tarry.broker.clean;

import io.tarry.broker.txn.AbortedRange;
import io.tarry.broker.txn.AbortedTransactions;
import io.tarry.store.clean.CleanerJob;
import io.tarry.store.clean.RewriteJobs;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.log.format.StoredEntry;
import io.tarry.store.log.packed.PackedSegment;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.queue.StoreReader;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One round of compaction. It covers several partitions at once, because they share the segments that it rewrites.
 * Owned by the cleaner thread.
 *
 * <p>The round first maps each new key to its latest offset, until the {@link OffsetMap} is full. It then finds the
 * segments that contain a batch to change, and rewrites them. The oldest is rewritten first, so that a tombstone is
 * never removed before the records that it deletes.
 */
final class CompactionRound {
    private final StoreReader store;
    private final DecompressorPool decompressors;
    private final Clock clock;
    private final List<CompactionTarget> targets;
    private final Map<QueueId, CompactionTarget> byId = new HashMap<>();
    private final OffsetMap latest;
    private final AbortedTransactions aborts;
    /** The start position of each segment to rewrite, mapped to whether all its changes are in its keyed file. */
    private final NavigableMap<Long, Boolean> toRewrite = new TreeMap<>();

    CompactionRound(
            StoreReader store,
            DecompressorPool decompressors,
            Clock clock,
            List<CompactionTarget> targets,
            int maxKeys) {
        this.store = store;
        this.decompressors = decompressors;
        this.clock = clock;
        this.targets = targets;
        this.aborts = new AbortedTransactions(store);
        targets.forEach(target -> byId.put(target.id, target));
        long newRecords = targets.stream()
                .mapToLong(target -> target.limit - target.cleanEnd)
                .sum();
        this.latest = new OffsetMap((int) Math.min(newRecords, maxKeys));
    }

    List<CompactionTarget> targets() {
        return targets;
    }

    /** Returns the job that scans the partitions and finds the segments to rewrite. */
    CleanerJob plan() {
        return CleanerJob.sequence(new MapKeys(), new FindChanges());
    }

    /**
     * Returns the job that rewrites the next segment, or null if none is left. The segment is looked up again, because
     * other jobs may have rewritten or merged segments since the scan.
     */
    @Nullable
    CleanerJob nextRewrite(RewriteJobs rewriteJobs) {
        if (toRewrite.isEmpty()) {
            return null;
        }
        LogSegment logSegment = store.log().segmentAt(toRewrite.firstKey());
        Collection<Boolean> inKeyedFile =
                toRewrite.headMap(logSegment.endPosition()).values();
        boolean keyedOnly = !inKeyedFile.contains(false);
        inKeyedFile.clear();
        return keyedOnly
                ? rewriteJobs.rewriteKeyed(logSegment, this::filter)
                : rewriteJobs.rewrite(List.of(logSegment), this::filter);
    }

    private @Nullable ByteBuffer filter(StoredEntry entry) throws DamagedFileException {
        CompactionTarget target =
                entry.kind().isQueued() ? byId.get(new QueueId(entry.topic(), entry.partition())) : null;
        if (target == null || !target.isActive()) {
            return entry.buffer();
        }
        if (entry.kind() == EntryKind.ABORTED) {
            return AbortedRange.markerOffsetOf(entry) < target.cleanEnd ? null : entry.buffer();
        }
        if (Batch.baseOffset(entry.buffer(), 0) >= target.mappedEnd) {
            return entry.buffer();
        }
        Decompressor decompressor = decompressors.borrow();
        try {
            return new BatchCompaction(latest, aborts, decompressor).apply(target, entry.buffer(), clock.wallMs());
        } finally {
            decompressors.giveBack(decompressor);
        }
    }

    private final class MapKeys extends CompactionScan {
        MapKeys() {
            super(store, targets);
        }

        @Override
        long firstOffset(CompactionTarget target) {
            return target.cleanEnd;
        }

        @Override
        long endOffset(CompactionTarget target) {
            return target.limit;
        }

        @Override
        boolean visit(CompactionTarget target, ByteBuffer batch, long position) throws DamagedFileException {
            if (Batch.isControl(batch, 0) || aborts.covers(target.partition, batch)) {
                target.mappedEnd = Batch.lastOffset(batch, 0) + 1;
                return true;
            }
            Decompressor decompressor = decompressors.borrow();
            try {
                for (RecordCursor record = QueuedBatches.records(batch, decompressor); record.next(); ) {
                    long offset = Batch.baseOffset(batch, 0) + record.offsetDelta();
                    if (offset >= target.cleanEnd && record.keyBytes() >= 0 && !latest.put(target.id, record, offset)) {
                        target.mappedEnd = offset;
                        return false;
                    }
                }
                target.mappedEnd = Batch.lastOffset(batch, 0) + 1;
                return true;
            } finally {
                decompressors.giveBack(decompressor);
            }
        }
    }

    private final class FindChanges extends CompactionScan {
        FindChanges() {
            super(store, targets);
        }

        @Override
        long firstOffset(CompactionTarget target) {
            return target.partition.startOffset();
        }

        @Override
        long endOffset(CompactionTarget target) {
            return target.mappedEnd;
        }

        /** Skips a batch whose file is already marked for rewriting, because the rewrite examines that batch anyway. */
        @Override
        boolean wants(CompactionTarget target, long position) throws DamagedFileException {
            Boolean keyedOnly = toRewrite.get(segmentOf(position));
            return keyedOnly == null || (keyedOnly && !isInKeyedFile(position));
        }

        @Override
        boolean visit(CompactionTarget target, ByteBuffer batch, long position) throws DamagedFileException {
            Decompressor decompressor = decompressors.borrow();
            try {
                if (new BatchCompaction(latest, aborts, decompressor)
                        .plan(target, batch, clock.wallMs())
                        .changes()) {
                    toRewrite.put(segmentOf(position), isInKeyedFile(position));
                }
                return true;
            } finally {
                decompressors.giveBack(decompressor);
            }
        }

        private boolean isInKeyedFile(long position) throws DamagedFileException {
            PackedSegment logSegment = store.log().packed().at(position);
            return logSegment != null && !logSegment.plain().has(position);
        }

        private long segmentOf(long position) {
            return position - position % store.log().files().fileBytes();
        }
    }
}
