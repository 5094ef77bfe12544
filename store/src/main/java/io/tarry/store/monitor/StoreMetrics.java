package io.tarry.store.monitor;

import io.tarry.store.env.Clock;
import java.util.concurrent.atomic.LongAdder;

/**
 * The counters of a node's stores. They belong to the process, so they keep counting when a store is reopened.
 * Thread-safe.
 *
 * @param appendNs how long it took to append and dispatch each frame
 * @param flushNs how long each flush of the log took
 * @param rewrites how many files of the log cleaning has rewritten
 * @param unindexedBatches how many batches the key index could not read
 */
public record StoreMetrics(
        DurationHistogram appendNs,
        DurationHistogram flushNs,
        InternalErrors internalErrors,
        LongAdder rewrites,
        LongAdder unindexedBatches) {
    public StoreMetrics(Clock clock) {
        this(
                new DurationHistogram(),
                new DurationHistogram(),
                new InternalErrors(clock),
                new LongAdder(),
                new LongAdder());
    }
}
