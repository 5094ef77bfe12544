package io.tarry.broker.clean;

import io.tarry.store.clean.CleanerJob;
import io.tarry.store.clean.CleanerThrottle;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.queue.StoreReader;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.kafka.common.InvalidRecordException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A cleaner job that visits a range of each target's batches, in order. A target with a damaged batch is excluded from
 * the rest of the round.
 */
abstract class CompactionScan implements CleanerJob {
    private static final Logger LOG = LoggerFactory.getLogger(CompactionScan.class);
    private static final int SLOT_COST_BYTES = 64;

    private final StoreReader store;
    private final Deque<CompactionTarget> rest;
    private long nextSlot = -1;

    CompactionScan(StoreReader store, List<CompactionTarget> targets) {
        this.store = store;
        this.rest = new ArrayDeque<>(targets);
    }

    abstract long firstOffset(CompactionTarget target);

    abstract long endOffset(CompactionTarget target);

    /** Whether the batch at this log position must be read and visited. */
    boolean wants(CompactionTarget target, long position) throws DamagedFileException {
        return true;
    }

    /** Returns whether to continue with this target. */
    abstract boolean visit(CompactionTarget target, ByteBuffer batch, long position) throws DamagedFileException;

    @Override
    public final boolean step(CleanerThrottle throttle) {
        while (!rest.isEmpty() && !throttle.isStepOver()) {
            if (!advance(rest.element(), throttle)) {
                rest.remove();
                nextSlot = -1;
            }
        }
        return rest.isEmpty();
    }

    private boolean advance(CompactionTarget target, CleanerThrottle throttle) {
        throttle.charge(SLOT_COST_BYTES);
        ConsumeQueue queue = store.queues().find(target.id.topic(), target.id.partition());
        if (queue == null || !target.isActive() || firstOffset(target) >= endOffset(target)) {
            return false;
        }
        try (var lease = new MappingLease()) {
            long endSlot = queue.slotCount();
            long slot =
                    nextSlot < 0 ? queue.checked(queue.slotOfOffset(firstOffset(target), endSlot), endSlot) : nextSlot;
            nextSlot = slot + 1;
            if (slot == endSlot) {
                return false;
            }
            queue.check(slot);
            if (queue.baseOffset(slot) >= endOffset(target)) {
                return false;
            }
            ByteBuffer batch =
                    wants(target, queue.position(slot)) ? QueuedBatches.read(store.log(), queue, slot, lease) : null;
            throttle.charge(batch == null ? 0 : batch.limit());
            return batch == null || visit(target, batch, queue.position(slot));
        } catch (DamagedFileException | InvalidRecordException e) {
            LOG.error("{} cannot be compacted: {}. {}", target.partition, e.getMessage(), store.repairAdvice());
            target.markDamaged();
            return false;
        }
    }
}
