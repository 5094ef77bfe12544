package io.tarry.store.queue;

import io.tarry.store.log.format.QueueId;
import io.tarry.store.log.format.StoredEntry;
import io.tarry.store.log.packed.PackedSegment;
import io.tarry.store.log.packed.PackedSegments;
import java.io.IOException;

/**
 * Copies a queue into new chunks. It leaves out the slots of entries that cleaning has dropped, and updates the slots
 * of compacted batches. The cleaner thread copies most slots, and the writer thread finishes with {@link #install}.
 */
public final class QueueCopy {
    private final ConsumeQueues queues;
    private final PackedSegments packed;
    private final QueueId id;
    private final ConsumeQueue original;
    private final ConsumeQueue copy;
    private long nextSlot;

    QueueCopy(ConsumeQueues queues, PackedSegments packed, QueueId id, ConsumeQueue original, ConsumeQueue copy) {
        this.queues = queues;
        this.packed = packed;
        this.id = id;
        this.original = original;
        this.copy = copy;
    }

    /** Copies one slot. Returns false if there was none left. */
    public boolean advance() throws IOException {
        if (nextSlot == original.slotCount()) {
            return false;
        }
        QueueSlot slot = original.slot(nextSlot++);
        PackedSegment logSegment = packed.at(slot.position());
        if (logSegment == null || logSegment.plain().has(slot.position())) {
            copy.add(slot);
        } else if (logSegment.keyed() != null) {
            StoredEntry compacted = logSegment.keyed().find(slot.position());
            if (compacted != null) {
                copy.add(QueueSlot.of(compacted));
            }
        }
        return true;
    }

    /**
     * Copies the slots that were added meanwhile, and replaces the original queue with the copy. Called on the writer
     * thread.
     */
    public void install() throws IOException {
        for (; nextSlot < original.slotCount(); nextSlot++) {
            copy.add(original.slot(nextSlot));
        }
        copy.inheritRecentMark(original);
        queues.replace(id, copy);
    }
}
