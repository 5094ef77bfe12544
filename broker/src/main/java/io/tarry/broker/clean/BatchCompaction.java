package io.tarry.broker.clean;

import io.tarry.broker.txn.AbortedTransactions;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.record.Batch;
import io.tarry.store.record.BatchBuilder;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Compacts one batch at a time, by Kafka's rules. A record is removed if a later record has the same key. The first
 * round that keeps a tombstone also removes all earlier records of its key, and sets a deadline (Kafka's delete
 * horizon). The tombstone is removed after that deadline.
 *
 * <p>Aborted records are removed immediately. A transaction marker is kept as long as a tombstone, and at least until
 * the round after the one that removed its aborted records. Otherwise a fetch, or recovery after a crash, could find
 * those records without their marker.
 */
record BatchCompaction(OffsetMap latest, AbortedTransactions aborts, Decompressor decompressor) {
    /**
     * The result of examining a batch.
     *
     * @param kept the indexes of the records to keep
     * @param changes whether the batch must be rewritten or removed
     * @param newDeadlineMs the deadline for its tombstones, if one must be written into the batch
     */
    record Plan(BitSet kept, boolean changes, OptionalLong newDeadlineMs) {
        Plan(BitSet kept, boolean changes) {
            this(kept, changes, OptionalLong.empty());
        }
    }

    /**
     * Decides what to keep of a batch that starts below the target's {@code mappedEnd}. Also lowers the target's
     * {@code nextTombstoneMs} to the deadline of any tombstone or marker that is kept.
     */
    Plan plan(CompactionTarget target, ByteBuffer batch, long nowMs) throws DamagedFileException {
        if (Batch.isControl(batch, 0)) {
            return planMarker(target, batch, nowMs);
        }
        if (aborts.covers(target.partition, batch)) {
            return new Plan(new BitSet(), Batch.count(batch, 0) > 0 || !isLast(target, batch));
        }
        return planRecords(target, batch, nowMs);
    }

    private static Plan planMarker(CompactionTarget target, ByteBuffer marker, long nowMs) {
        long writtenMs = Batch.maxTimestamp(marker, 0);
        long deadlineMs = writtenMs + retentionMs(target, writtenMs);
        if (!isLast(target, marker)) {
            if (Batch.baseOffset(marker, 0) < target.cleanEnd && nowMs >= deadlineMs) {
                return new Plan(new BitSet(), /* changes= */ true);
            }
            target.nextTombstoneMs = Math.min(target.nextTombstoneMs, deadlineMs);
        }
        return new Plan(BitSet.valueOf(new long[] {1}), /* changes= */ false);
    }

    private Plan planRecords(CompactionTarget target, ByteBuffer batch, long nowMs) {
        boolean hasDeadline = Batch.hasDeleteHorizon(batch, 0);
        long deadlineMs = hasDeadline ? Batch.baseTimestamp(batch, 0) : nowMs + retentionMs(target, nowMs);
        var kept = new BitSet();
        boolean keepsTombstone = false;
        RecordCursor record = QueuedBatches.records(batch, decompressor);
        for (int index = 0; record.next(); index++) {
            long offset = Batch.baseOffset(batch, 0) + record.offsetDelta();
            boolean tombstone = record.valueBytes() < 0;
            if (offset >= target.mappedEnd
                    || (record.keyBytes() >= 0
                            && latest.get(target.id, record) <= offset
                            && !(tombstone && hasDeadline && nowMs >= deadlineMs))) {
                kept.set(index);
                keepsTombstone |= tombstone;
            }
        }
        if (keepsTombstone) {
            target.nextTombstoneMs = Math.min(target.nextTombstoneMs, deadlineMs);
        }
        boolean needsDeadline = keepsTombstone && !hasDeadline;
        boolean changes = kept.cardinality() < Batch.count(batch, 0)
                || needsDeadline
                || (kept.isEmpty() && !isLast(target, batch));
        return new Plan(kept, changes, needsDeadline ? OptionalLong.of(deadlineMs) : OptionalLong.empty());
    }

    /** Returns the compacted batch, or null if the whole batch is removed. */
    @Nullable
    ByteBuffer apply(CompactionTarget target, ByteBuffer batch, long nowMs) throws DamagedFileException {
        Plan plan = plan(target, batch, nowMs);
        if (!plan.changes()) {
            return batch;
        }
        if (plan.kept().isEmpty() && !isLast(target, batch)) {
            return null;
        }
        return BatchBuilder.compactedCopy(
                batch, QueuedBatches.records(batch, decompressor), plan.kept(), plan.newDeadlineMs());
    }

    /**
     * Whether this is the last batch that the round covers. That batch is kept even if it is empty, so that a consumer
     * can advance to the end offset.
     */
    private static boolean isLast(CompactionTarget target, ByteBuffer batch) {
        return Batch.lastOffset(batch, 0) + 1 >= target.mappedEnd;
    }

    private static long retentionMs(CompactionTarget target, long nowMs) {
        return Math.min(target.policy.tombstoneRetentionMs(), Long.MAX_VALUE - nowMs);
    }
}
