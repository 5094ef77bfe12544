package io.tarry.coordinator.group.runtime;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime.CoordinatorState;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntimeMetrics;

/**
 * Detects when Kafka's coordinator has loaded or closed, which it reports only through its metrics interface. All other
 * measurements are discarded.
 */
final class CoordinatorLoadWatcher implements CoordinatorRuntimeMetrics {
    private static final long CLOSE_TIMEOUT_SECONDS = 5;

    private final CompletableFuture<CoordinatorState> loaded = new CompletableFuture<>();
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

    void awaitActive() {
        if (loaded.join() != CoordinatorState.ACTIVE) {
            throw new IllegalStateException(
                    "The consumer groups could not be loaded, for the reason logged above. Restore the data folder from a backup.");
        }
    }

    boolean isActive() {
        return loaded.getNow(CoordinatorState.INITIAL) == CoordinatorState.ACTIVE;
    }

    /** Waits for a few seconds at most, because the coordinator's thread may be waiting for a stalled disk. */
    void awaitClosed() {
        closed.completeOnTimeout(false, CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS).join();
    }

    @Override
    public void recordPartitionStateChange(CoordinatorState before, CoordinatorState after) {
        if (after == CoordinatorState.ACTIVE || after == CoordinatorState.FAILED) {
            loaded.complete(after);
        } else if (after == CoordinatorState.CLOSED) {
            closed.complete(true);
        }
    }

    @Override
    public void recordPartitionLoadSensor(long startMs, long endMs) {}

    @Override
    public void recordEventQueueTime(long durationMs) {}

    @Override
    public void recordEventProcessingTime(long durationMs) {}

    @Override
    public void recordEventPurgatoryTime(long durationMs) {}

    @Override
    public void recordLingerTime(long durationMs) {}

    @Override
    public void recordFlushTime(long durationMs) {}

    @Override
    public void recordThreadIdleTime(double durationMs) {}

    @Override
    public void recordBackgroundQueueTime(long durationMs) {}

    @Override
    public void recordBackgroundProcessingTime(long durationMs) {}

    @Override
    public void recordBackgroundThreadBusyTime(double durationMs) {}

    @Override
    public void registerEventQueueSizeGauge(Supplier<Integer> size) {}

    @Override
    public void registerBufferCacheSizeGauge(Supplier<Long> bytes) {}

    @Override
    public void recordBufferCacheDiscarded() {}

    @Override
    public void close() {}
}
