package io.tarry.store.queue;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.CommitLog;

/**
 * Has the disk read a partition's next batches all at once. Between them lie other partitions' batches, so read one
 * after another they would each wait for the disk, and each bring its neighbours along.
 */
public final class BatchPrefetch {
    private static final int MAX_BATCHES = 1024;

    /** With less than this between its batches, a partition is served well by the kernel's own read-ahead. */
    private static final int DENSE_GAP_BYTES = 64 * 1024;

    /** Asking whether a page is in memory is a system call, so only some batches are asked about. */
    private static final int PROBES = 4;

    private BatchPrefetch() {}

    /** Checks a slot, and brings its entry into memory without the neighbours. It may wait for the disk. */
    public static void one(CommitLog log, ConsumeQueue queue, long slot) throws DamagedFileException {
        queue.check(slot);
        log.load(queue.position(slot), queue.bytes(slot));
    }

    /** Returns when about so many bytes from a slot on are in memory, or on their way. It may wait for the disk. */
    public static void begin(CommitLog log, ConsumeQueue queue, long firstSlot, long wantedBytes)
            throws DamagedFileException {
        long maxSlot = Math.min(queue.slotCount(), firstSlot + MAX_BATCHES);
        long endSlot = firstSlot;
        long bytes = 0;
        for (; endSlot < maxSlot && bytes < wantedBytes; endSlot++) {
            queue.check(endSlot);
            bytes += queue.bytes(endSlot);
        }
        long count = endSlot - firstSlot;
        if (count == 0
                || (count > 1
                        && queue.position(endSlot - 1) - queue.position(firstSlot) - bytes < DENSE_GAP_BYTES * count)
                || seemsInMemory(log, queue, firstSlot, endSlot)) {
            return;
        }
        for (long slot = firstSlot; slot < endSlot; slot++) {
            log.beginLoading(queue.position(slot), queue.bytes(slot));
        }
    }

    private static boolean seemsInMemory(CommitLog log, ConsumeQueue queue, long firstSlot, long endSlot) {
        for (long slot = endSlot - 1; slot >= firstSlot; slot -= (endSlot - firstSlot) / PROBES + 1) {
            if (!log.isInMemory(queue.position(slot))) {
                return false;
            }
        }
        return true;
    }
}
