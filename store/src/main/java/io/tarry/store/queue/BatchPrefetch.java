package io.tarry.store.queue;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.CommitLog;

/**
 * Prefetches a partition's next batches from the disk in parallel. Other partitions' batches lie between them in the
 * log, so reading them one by one would wait for the disk each time, and the kernel's read-ahead would load unrelated
 * data.
 */
public final class BatchPrefetch {
    private static final int MAX_BATCHES = 1024;

    /**
     * If the average gap between a partition's batches is smaller than this, the kernel's read-ahead works well enough.
     */
    private static final int DENSE_GAP_BYTES = 64 * 1024;

    /** How many batches are tested for being in memory. Each test is a system call, so not all of them are. */
    private static final int PROBES = 4;

    private BatchPrefetch() {}

    /** Verifies a slot, and reads its entry into memory without the kernel's read-ahead. It may wait for the disk. */
    public static void one(CommitLog log, ConsumeQueue queue, long slot) throws DamagedFileException {
        queue.check(slot);
        log.load(queue.position(slot), queue.bytes(slot));
    }

    /**
     * Starts to read about {@code wantedBytes} of batches from {@code firstSlot} on, unless they are close together or
     * seem to be in memory. Reading the slots may wait for the disk.
     */
    public static void begin(CommitLog log, ConsumeQueue queue, long firstSlot, long wantedBytes)
            throws DamagedFileException {
        long endSlot = endOfRead(queue, firstSlot, wantedBytes);
        long bytes = queue.bytesBetween(firstSlot, endSlot);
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

    /** Verifies the slots of about {@code wantedBytes} of batches, and returns the slot after them. */
    static long endOfRead(ConsumeQueue queue, long firstSlot, long wantedBytes) throws DamagedFileException {
        long maxSlot = Math.min(queue.slotCount(), firstSlot + MAX_BATCHES);
        long endSlot = firstSlot;
        for (long bytes = 0; endSlot < maxSlot && bytes < wantedBytes; endSlot++) {
            queue.check(endSlot);
            bytes += queue.bytes(endSlot);
        }
        return endSlot;
    }

    static boolean seemsInMemory(CommitLog log, ConsumeQueue queue, long firstSlot, long endSlot) {
        for (long slot = endSlot - 1; slot >= firstSlot; slot -= (endSlot - firstSlot) / PROBES + 1) {
            if (!log.isInMemory(queue.position(slot))) {
                return false;
            }
        }
        return true;
    }
}
