package io.tarry.broker.produce;

import io.tarry.store.memory.HeapLimits;
import io.tarry.store.record.Decompressor;
import java.nio.ByteBuffer;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;

/**
 * Limits the validation work of one produce request, measured in bytes of records. An event loop has a small budget, so
 * that one request cannot stall its other connections. A request that exceeds it is validated again on a worker thread,
 * with a much larger budget.
 */
public final class ValidationBudget {
    /** The maximum decompressed size of a batch, unless its topic's {@code max.message.bytes} is larger. */
    public static final int MAX_INFLATED_BYTES = 64 << 20;

    private static final long EVENT_LOOP_BYTES = 16 << 20;
    private static final long WORKER_BYTES = 2L << 30;

    /** Re-encoding and compressing records costs about this many times as much as reading them. */
    private static final int REWRITE_FACTOR = 8;

    /** Thrown when a request exceeds an event loop's budget, and must be validated on a worker thread. */
    public static final class NeedsWorkerException extends RuntimeException {
        NeedsWorkerException() {
            super(null, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
        }
    }

    private final boolean onEventLoop;
    private long leftBytes;

    private ValidationBudget(boolean onEventLoop) {
        this.onEventLoop = onEventLoop;
        this.leftBytes = onEventLoop ? EVENT_LOOP_BYTES : WORKER_BYTES;
    }

    public static ValidationBudget forEventLoop() {
        return new ValidationBudget(true);
    }

    public static ValidationBudget forWorker() {
        return new ValidationBudget(false);
    }

    ByteBuffer inflate(Decompressor decompressor, ByteBuffer batch, int maxBatchBytes, int heapLimitBytes) {
        if (onEventLoop && batch.limit() > Decompressor.QUICK_BYTES) {
            throw new NeedsWorkerException();
        }
        int wantedLimit = onEventLoop ? Decompressor.QUICK_BYTES : Math.max(MAX_INFLATED_BYTES, maxBatchBytes);
        int limit = Math.min(wantedLimit, heapLimitBytes);
        // Charge the maximum up front and refund the rest later, because corrupt data may fail only after all the work
        // is done.
        charge(limit);
        ByteBuffer records = decompressor.records(batch, limit);
        if (records == null) {
            throw onEventLoop
                    ? new NeedsWorkerException()
                    : new InvalidRecordException(
                            "The batch inflates to more than " + limit + " bytes. Send smaller batches"
                                    + (limit < wantedLimit ? ", or " + HeapLimits.RAISE_HEAP + "." : "."));
        }
        leftBytes += limit - records.limit();
        return records;
    }

    void chargeForRewrite(int bytes) {
        charge((long) bytes * REWRITE_FACTOR);
    }

    void charge(long bytes) {
        if (bytes > leftBytes) {
            throw onEventLoop
                    ? new NeedsWorkerException()
                    : new RecordBatchTooLargeException(
                            "The request's batches inflate to too much together. Send smaller requests.");
        }
        leftBytes -= bytes;
    }
}
