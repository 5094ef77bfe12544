package io.tarry.broker.produce;

import io.tarry.store.memory.ByteBudget;
import io.tarry.store.memory.HeapLimits;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;

/**
 * Bounds the heap that rewritten batches take on their way to the writer. The limit on requests in flight does not,
 * since a small compressed request can become many times its size. Thread-safe.
 */
public final class RewriteMemory {
    private static final long MAX_BATCH_BYTES = 1 << 30;

    private final ByteBudget budget;

    public RewriteMemory(long limitBytes) {
        budget = new ByteBudget(limitBytes);
    }

    /** Returns the action that gives the bytes back. */
    Runnable take(long bytes) {
        if (bytes > Math.min(budget.limitBytes(), MAX_BATCH_BYTES)) {
            throw new RecordBatchTooLargeException("Rewriting the batch would take " + bytes
                    + " bytes, too much of the broker's heap. Send smaller batches, or " + HeapLimits.RAISE_HEAP + ".");
        }
        if (!budget.tryTake(bytes)) {
            throw new KafkaStorageException("Too many rewritten batches are waiting for the log. Retry.");
        }
        return () -> budget.giveBack(bytes);
    }
}
