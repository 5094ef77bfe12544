package io.tarry.scheduler.pending;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.header.DelayRules;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.ConsumeQueues;
import io.tarry.store.queue.QueuePin;
import org.jspecify.annotations.Nullable;

/**
 * Translates between a timer's handle and its position, through the queues of the schedule topic. It may wait for the
 * disk.
 */
public final class TimerHandles {
    private TimerHandles() {}

    /** Returns the position of the timer with a handle, or -1 if there is no such timer. */
    static long positionOf(ConsumeQueues queues, TimerHandle handle) throws DamagedFileException {
        try (QueuePin pin = queues.pin()) {
            ConsumeQueue queue = queues.find(ScheduleTopic.NUMBER, handle.queue());
            if (queue == null) {
                return -1;
            }
            long endSlot = queue.slotCount();
            long slot = queue.checked(queue.slotOfOffset(handle.offset(), endSlot), endSlot);
            return slot < endSlot && queue.lastOffset(slot) == handle.offset() ? queue.position(slot) : -1;
        }
    }

    /**
     * Finds the handle of a timer whose entry cannot be read, by searching the queues for its position. Returns null if
     * no queue has it.
     */
    public static @Nullable TimerHandle handleAt(ConsumeQueues queues, long position) throws DamagedFileException {
        try (QueuePin pin = queues.pin()) {
            for (int index = 0; index <= DelayRules.MAX_LEVELS; index++) {
                ConsumeQueue queue = queues.find(ScheduleTopic.NUMBER, index);
                long endSlot = queue == null ? 0 : queue.slotCount();
                long slot = queue == null ? 0 : queue.checked(queue.slotOfPosition(position, endSlot), endSlot);
                if (queue != null && slot < endSlot && queue.position(slot) == position) {
                    return new TimerHandle(index, queue.lastOffset(slot));
                }
            }
            return null;
        }
    }
}
