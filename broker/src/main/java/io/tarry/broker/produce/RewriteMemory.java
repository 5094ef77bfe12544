package io.tarry.broker.produce;

import io.tarry.store.memory.ByteBudget;
import io.tarry.store.memory.HeapLimits;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;

/**
 * Limits the heap used by rewritten batches that are waiting for the writer. The limit on requests in flight does not
 * cover this, since a small compressed request can grow to many times its size. Thread-safe.
 */
public final class RewriteMemory {
    private static final long MAX_BATCH_BYTES = 1 << 30;

    private final ByteBudget budget;

    public RewriteMemory(long limitBytes) {
        budget = new ByteBudget(limitBytes);
    }

    /** Reserves the bytes, and returns the action that releases them. */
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
