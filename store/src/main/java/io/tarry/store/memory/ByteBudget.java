package io.tarry.store.memory;

import java.util.concurrent.atomic.AtomicLong;

/** Counts the bytes that some work holds against a limit. Thread-safe. */
public final class ByteBudget {
    private final long limitBytes;
    private final AtomicLong usedBytes = new AtomicLong();

    public ByteBudget(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    public long limitBytes() {
        return limitBytes;
    }

    /** Below zero if the budget is overdrawn. */
    public long freeBytes() {
        return limitBytes - usedBytes.get();
    }

    /** Takes the bytes, unless that would pass the limit. */
    public boolean tryTake(long bytes) {
        if (usedBytes.addAndGet(bytes) <= limitBytes) {
            return true;
        }
        giveBack(bytes);
        return false;
    }

    /** Takes the bytes even if that passes the limit, because they are already in use. */
    public void take(long bytes) {
        usedBytes.addAndGet(bytes);
    }

    public void giveBack(long bytes) {
        usedBytes.addAndGet(-bytes);
    }
}
