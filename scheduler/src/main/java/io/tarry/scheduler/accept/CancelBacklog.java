package io.tarry.scheduler.accept;

import io.tarry.store.memory.HeapLimits;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Limits the cancels and timer ids that have been accepted but not yet looked up. A lookup may read the disk, so
 * clients can send them faster than they are resolved. When the backlog is full, further writes with cancels or ids
 * wait in order. Other records and releases do not wait. Thread-safe.
 */
public final class CancelBacklog {
    /**
     * The size at which writes start to wait. A larger backlog would not speed up the lookups, and every release has to
     * search it.
     */
    private static final long USUAL_BYTES = 4 << 20;

    private record Waiter(long bytes, CompletableFuture<Boolean> admitted) {}

    private final long maxWriteBytes;
    private final long usualBytes;
    private final AtomicLong reservedBytes = new AtomicLong();
    private final AtomicLong unresolvedBytes = new AtomicLong();
    private final Deque<Waiter> waiters = new ArrayDeque<>();
    private volatile boolean hasWaiters;
    private volatile boolean closed;
    private volatile boolean historyIsBehind;

    public CancelBacklog(HeapLimits heap) {
        usualBytes = Math.min(USUAL_BYTES, heap.unresolvedIdBytes() / 8);
        maxWriteBytes = heap.unresolvedIdBytes() - usualBytes;
    }

    /** Returns the most that one transaction may add to the backlog, as {@link TimerBatch#idBytes} counts it. */
    public long maxWriteBytes() {
        return maxWriteBytes;
    }

    /**
     * Runs {@code submit} when the backlog has room and all earlier writes have been admitted. The result completes
     * after that. The caller must call {@link #release} with the same number of bytes when its write has committed or
     * failed.
     */
    public CompletableFuture<?> admit(long bytes, Runnable submit) {
        var admitted = new CompletableFuture<Boolean>();
        CompletableFuture<?> submitted = admitted.thenRun(submit);
        synchronized (this) {
            waiters.add(new Waiter(bytes, admitted));
            hasWaiters = true;
        }
        admitWaiters();
        return submitted;
    }

    public void release(long bytes) {
        reservedBytes.addAndGet(-bytes);
        admitWaiters();
    }

    /**
     * Admits every waiting write, so that the closed store refuses it. A write that waited for ever would never free
     * its memory.
     */
    public void close() {
        closed = true;
        admitWaiters();
    }

    public void committed(long bytes) {
        unresolvedBytes.addAndGet(bytes);
    }

    public void resolved(long bytes) {
        unresolvedBytes.addAndGet(-bytes);
        admitWaiters();
    }

    /** Makes writes wait while too many outcomes of earlier ones have yet to be added to the history. */
    public void setHistoryIsBehind(boolean value) {
        if (historyIsBehind != value) {
            historyIsBehind = value;
            admitWaiters();
        }
    }

    /**
     * Returns whether the writer has to pause. Only entries that were not admitted here can cause that: those of a
     * replay, or those that a follower receives from its leader.
     */
    public boolean isOverfull() {
        return unresolvedBytes.get() > usualBytes + maxWriteBytes;
    }

    /**
     * Returns whether the backlog is large enough to wake the release thread, which passes it to the resolver. Without
     * that, writes could wait for room while both threads sleep.
     */
    public boolean isWorthWakingFor() {
        return unresolvedBytes.get() >= usualBytes / 8;
    }

    private void admitWaiters() {
        for (Waiter next; hasWaiters && (next = takeWaiter()) != null; ) {
            next.admitted().complete(true);
        }
    }

    private synchronized @Nullable Waiter takeWaiter() {
        Waiter first = closed || (!historyIsBehind && reservedBytes.get() + unresolvedBytes.get() < usualBytes)
                ? waiters.poll()
                : null;
        hasWaiters = !waiters.isEmpty();
        if (first != null) {
            reservedBytes.addAndGet(first.bytes());
        }
        return first;
    }
}
