package io.tarry.broker.clean;

import io.tarry.store.clean.Job;
import io.tarry.store.clean.Pace;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.Lease;
import io.tarry.store.queue.Batches;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.StoreReader;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.kafka.common.InvalidRecordException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A job that visits a range of each target's batches, in order. A target with a damaged batch leaves the round. */
abstract class BatchWalk implements Job {
    private static final Logger LOG = LoggerFactory.getLogger(BatchWalk.class);
    private static final int SLOT_COST_BYTES = 64;

    private final StoreReader store;
    private final Deque<Target> rest;
    private long nextSlot = -1;

    BatchWalk(StoreReader store, List<Target> targets) {
        this.store = store;
        this.rest = new ArrayDeque<>(targets);
    }

    abstract long firstOffset(Target target);

    abstract long endOffset(Target target);

    /** Whether the batch at a position of the log has to be read. */
    boolean wants(Target target, long position) throws DamagedFileException {
        return true;
    }

    /** Returns whether to go on with this target. */
    abstract boolean visit(Target target, ByteBuffer batch, long position) throws DamagedFileException;

    @Override
    public final boolean step(Pace pace) {
        while (!rest.isEmpty() && !pace.isStepOver()) {
            if (!advance(rest.element(), pace)) {
                rest.remove();
                nextSlot = -1;
            }
        }
        return rest.isEmpty();
    }

    private boolean advance(Target target, Pace pace) {
        pace.spend(SLOT_COST_BYTES);
        ConsumeQueue queue = store.queues().find(target.id.topic(), target.id.partition());
        if (queue == null || !target.isActive() || firstOffset(target) >= endOffset(target)) {
            return false;
        }
        try (var lease = new Lease()) {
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
                    wants(target, queue.position(slot)) ? Batches.read(store.log(), queue, slot, lease) : null;
            pace.spend(batch == null ? 0 : batch.limit());
            return batch == null || visit(target, batch, queue.position(slot));
        } catch (DamagedFileException | InvalidRecordException e) {
            LOG.error("{} cannot be compacted: {}. {}", target.partition, e.getMessage(), store.repairAdvice());
            target.markDamaged();
            return false;
        }
    }
}
