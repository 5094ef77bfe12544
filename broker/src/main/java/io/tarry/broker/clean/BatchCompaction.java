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
 * Compacts single batches, by Kafka's rules. A record goes if a later one has its key. A tombstone is given a deadline
 * the first time that it is kept, by when all earlier records of its key are gone, and goes after that.
 *
 * <p>Aborted records go at once. A marker is kept as long as a tombstone, and at least until the round after the one
 * that dropped its aborted records, so that no crash and no fetch can meet those without it.
 */
record BatchCompaction(OffsetMap latest, AbortedTransactions aborts, Decompressor decompressor) {
    /**
     * Which of a batch's records stay, by their index, and the deadline of its tombstones if it has yet to be noted.
     */
    record Plan(BitSet kept, boolean changes, OptionalLong newDeadlineMs) {
        Plan(BitSet kept, boolean changes) {
            this(kept, changes, OptionalLong.empty());
        }
    }

    /** Judges a batch that starts below the target's mapped end, and notes when its tombstones may go. */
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

    /** Returns the batch to keep in this one's place, or null for none. */
    @Nullable
    ByteBuffer apply(CompactionTarget target, ByteBuffer batch, long nowMs) throws DamagedFileException {
        Plan plan = plan(target, batch, nowMs);
        if (!plan.changes()) {
            return batch;
        }
        if (plan.kept().isEmpty() && !isLast(target, batch)) {
            return null;
        }
        return BatchBuilder.remainsOf(
                batch, QueuedBatches.records(batch, decompressor), plan.kept(), plan.newDeadlineMs());
    }

    /** The last batch stays even if it is empty. It is how a consumer learns that it has reached the end. */
    private static boolean isLast(CompactionTarget target, ByteBuffer batch) {
        return Batch.lastOffset(batch, 0) + 1 >= target.mappedEnd;
    }

    private static long retentionMs(CompactionTarget target, long nowMs) {
        return Math.min(target.policy.tombstoneRetentionMs(), Long.MAX_VALUE - nowMs);
    }
}
