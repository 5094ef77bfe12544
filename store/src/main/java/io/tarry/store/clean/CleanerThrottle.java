package io.tarry.store.clean;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Limits the cleaner's I/O rate. It tells a {@link CleanerJob} when to end its step, and the cleaner how long to wait
 * before the next step. Owned by the cleaner thread.
 */
public final class CleanerThrottle {
    private static final long MAX_STEP_BYTES = 1 << 20;
    private static final long BURST_NS = TimeUnit.SECONDS.toNanos(1);

    private final double nsPerByte;
    private final long stepBytes;
    private final Runnable wake;
    private long spentBytes;
    /** The time at which the bytes charged so far would have been done, had they run at exactly the allowed rate. */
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

    /** Ends the current step, and suspends the job until the future completes. If the future fails, the job fails. */
    public void await(CompletableFuture<?> future) {
        awaited = future;
        var unused = future.whenComplete((result, failure) -> wake.run());
    }

    /**
     * Returns false while the future given to {@link #await} is incomplete. If that future failed, this throws, once.
     */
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

    /** Accounts for the bytes of the last step, and returns how long to wait before the next step. */
    long delayNs(long nowNs, boolean throttled) {
        long backlogNs = Math.max(throttledUntilNs - nowNs, 0) + (long) (spentBytes * nsPerByte);
        spentBytes = 0;
        throttledUntilNs = throttled ? nowNs + backlogNs : nowNs;
        return Math.max(throttledUntilNs - nowNs - BURST_NS, 0);
    }
}
