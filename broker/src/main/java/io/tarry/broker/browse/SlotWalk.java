package io.tarry.broker.browse;

import io.tarry.broker.find.RecordPoint;
import io.tarry.broker.topic.Partition;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.queue.ConsumeQueue;

/** Steps through the slots of one partition's queue, forwards or backwards from a point. It is valid while the queues are pinned. */
final class SlotWalk {
    final Partition partition;
    final ConsumeQueue queue;

    private final long startSlot;
    private final long endSlot;
    private final int step;
    private long slot;

    SlotWalk(Partition partition, ConsumeQueue queue, RecordPoint from, boolean forwards) throws DamagedFileException {
        this.partition = partition;
        this.queue = queue;
        long endOffset = partition.endOffset();
        endSlot = queue.slotOfOffset(endOffset, queue.slotCount());
        startSlot = queue.slotOfOffset(partition.startOffset(), endSlot);
        step = forwards ? 1 : -1;
        slot = Math.max(queue.checked(queue.slotOfPosition(from.position(), endSlot), endSlot), startSlot);
        if (!forwards && (slot == endSlot || position() > from.position())) {
            slot--;
        }
    }

    boolean hasSlot() {
        return slot >= startSlot && slot < endSlot;
    }

    long slot() {
        return slot;
    }

    long position() {
        return queue.position(slot);
    }

    void advance() {
        slot += step;
    }

    boolean hasOffsetsBefore(RecordPoint point) {
        return startSlot < endSlot
                && !point.precedes(
                        queue.position(startSlot), Math.max(queue.baseOffset(startSlot), partition.startOffset()));
    }

    boolean hasOffsetsAfter(RecordPoint point) {
        return startSlot < endSlot && point.precedes(queue.position(endSlot - 1), queue.lastOffset(endSlot - 1));
    }
}
