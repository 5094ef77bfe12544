package io.tarry.broker.produce;

import io.tarry.store.memory.HeapLimits;
import io.tarry.store.record.Decompressor;
import java.nio.ByteBuffer;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;

/**
 * How much work one request may still cause, in bytes of records. An event loop gives up on a request that would keep
 * its other connections waiting, and has it done again on a thread that can take its time.
 */
public final class ValidationBudget {
    /** The most that a batch may inflate to, unless its topic's {@code max.message.bytes} is larger. */
    static final int MAX_INFLATED_BYTES = 64 << 20;

    private static final long EVENT_LOOP_BYTES = 16 << 20;
    private static final long WORKER_BYTES = 2L << 30;

    /** Encoding and compressing cost about this many times what reading does. */
    private static final int REWRITE_FACTOR = 8;

    /** The work is too much for a quick effort. */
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
        // Paid in advance, because bad data can fail at its very end.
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
