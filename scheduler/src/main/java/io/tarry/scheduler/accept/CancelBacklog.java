package io.tarry.scheduler.accept;

import io.tarry.store.memory.HeapLimits;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Counts the cancels and timer ids that have been accepted and not yet looked up, and makes further ones wait their
 * turn. A lookup may read the disk, so clients can send them faster than they are resolved. Only those clients have to
 * wait: other records and releases pass. Thread-safe.
 */
public final class CancelBacklog {
    /** A larger backlog would not speed the lookups up, and every release has to search it. */
    private static final long USUAL_BYTES = 4 << 20;

    private record Waiter(long bytes, CompletableFuture<Boolean> admitted) {}

    private final long maxWriteBytes;
    private final long usualBytes;
    private final AtomicLong reservedBytes = new AtomicLong();
    private final AtomicLong unresolvedBytes = new AtomicLong();
    private final Deque<Waiter> waiters = new ArrayDeque<>();
    private volatile boolean hasWaiters;
    private volatile boolean closed;

    public CancelBacklog(HeapLimits heap) {
        usualBytes = Math.min(USUAL_BYTES, heap.unresolvedIdBytes() / 8);
        maxWriteBytes = heap.unresolvedIdBytes() - usualBytes;
    }

    /** The most that one transaction may bring, as {@link TimerBatch#idBytes} counts it. */
    public long maxWriteBytes() {
        return maxWriteBytes;
    }

    /**
     * Runs the action, which submits a write, when it is that write's turn. The result completes after the action has
     * run. Call {@link #release} with the same bytes when the write has committed or failed.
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
     * Lets every write through, to be refused by the store that has closed. A write that waited for ever would keep its
     * memory.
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

    /**
     * Whether the writer has to pause. Only what was not admitted here can cause that: a replay, or a leader's frames.
     */
    public boolean isOverfull() {
        return unresolvedBytes.get() > usualBytes + maxWriteBytes;
    }

    /**
     * Whether enough has gathered to be resolved before anyone asks. Otherwise writes could wait for a sleeping thread.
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
        Waiter first = closed || reservedBytes.get() + unresolvedBytes.get() < usualBytes ? waiters.poll() : null;
        hasWaiters = !waiters.isEmpty();
        if (first != null) {
            reservedBytes.addAndGet(first.bytes());
        }
        return first;
    }
}
