package io.tarry.store.queue;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.CommitLog;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The slots of one queue whose batches have been verified within the last minute. While those batches stay in memory they cannot rot on a disk,
 * so consumers that read the same old records share one check. Thread-safe: if two readers race, a batch is merely verified again.
 */
public final class VerifiedSlots {
    private static final long VALID_NS = TimeUnit.MINUTES.toNanos(1);

    private record Range(long firstSlot, long endSlot, long sinceNs) {
        boolean reaches(long slot, long nowNs) {
            return slot >= firstSlot && slot <= endSlot && nowNs - sinceNs < VALID_NS;
        }
    }

    private final ConsumeQueue queue;
    private volatile @Nullable Range range;

    VerifiedSlots(ConsumeQueue queue) {
        this.queue = queue;
    }

    /** Returns the first slot that a read of about {@code wantedBytes} from {@code firstSlot} on has to verify. It may wait for the disk. */
    public long firstToVerify(CommitLog log, long firstSlot, long wantedBytes, long nowNs) throws DamagedFileException {
        Range known = range;
        // Cleaning may have moved a batch into another file since it was verified.
        if (known == null
                || !known.reaches(firstSlot, nowNs)
                || firstSlot == known.endSlot()
                || queue.position(firstSlot) < log.packed().endPosition()) {
            return firstSlot;
        }
        long endSlot = Math.min(known.endSlot(), BatchPrefetch.endOfRead(queue, firstSlot, wantedBytes));
        return BatchPrefetch.seemsInMemory(log, queue, firstSlot, endSlot) ? endSlot : firstSlot;
    }

    /** Notes that the batches of a range of slots have just been verified. */
    public void add(long firstSlot, long endSlot, long nowNs) {
        Range known = range;
        if (firstSlot < endSlot) {
            range = known != null && known.reaches(firstSlot, nowNs)
                    ? new Range(known.firstSlot(), Math.max(known.endSlot(), endSlot), known.sinceNs())
                    : new Range(firstSlot, endSlot, nowNs);
        }
    }
}
