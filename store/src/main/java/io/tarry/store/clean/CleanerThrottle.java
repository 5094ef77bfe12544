package io.tarry.store.clean;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tells a {@link CleanerJob} when to end its step, and the cleaner when to take the next. Owned by the cleaner's
 * thread.
 */
public final class CleanerThrottle {
    private static final long MAX_STEP_BYTES = 1 << 20;
    private static final long BURST_NS = TimeUnit.SECONDS.toNanos(1);

    private final double nsPerByte;
    private final long stepBytes;
    private final Runnable wake;
    private long spentBytes;
    /** When the work so far will have been paid for. */
    private long throttledUntilNs;

    private @Nullable CompletableFuture<?> awaited;

    CleanerThrottle(double bytesPerSecond, int segmentBytes, long nowNs, Runnable wake) {
        this.nsPerByte = 1e9 / bytesPerSecond;
        this.stepBytes = Math.min(segmentBytes / 8, MAX_STEP_BYTES);
        this.throttledUntilNs = nowNs;
        this.wake = wake;
    }

    /** Counts bytes that were read or written. */
    public void charge(long bytes) {
        spentBytes += bytes;
    }

    public boolean isStepOver() {
        return spentBytes >= stepBytes || awaited != null;
    }

    /** Ends the step. Work goes on when the future completes, and the job fails if the future does. */
    public void await(CompletableFuture<?> future) {
        awaited = future;
        var unused = future.whenComplete((result, failure) -> wake.run());
    }

    /** Returns false while a future is awaited, and throws once if it failed. */
    boolean isReady() throws IOException {
        CompletableFuture<?> future = awaited;
        if (future == null || !future.isDone()) {
            return future == null;
        }
        awaited = null;
        try {
            future.join();
            return true;
        } catch (CompletionException e) {
            throw e.getCause() instanceof IOException failure
                    ? failure
                    : new IOException(requireNonNull(e.getCause()).getMessage(), e);
        }
    }

    /** Settles the last step, and returns how long to rest before the next. */
    long delayNs(long nowNs, boolean throttled) {
        long owedNs = Math.max(throttledUntilNs - nowNs, 0) + (long) (spentBytes * nsPerByte);
        spentBytes = 0;
        throttledUntilNs = throttled ? nowNs + owedNs : nowNs;
        return Math.max(throttledUntilNs - nowNs - BURST_NS, 0);
    }
}
