package io.tarry.store.memory;

import java.util.concurrent.atomic.AtomicLong;

/** Counts the bytes that are in use for one purpose, against a limit. Thread-safe. */
public final class ByteBudget {
    private final long limitBytes;
    private final AtomicLong usedBytes = new AtomicLong();

    public ByteBudget(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    public long limitBytes() {
        return limitBytes;
    }

    /** The bytes that are left. It is negative if {@link #take} has exceeded the limit. */
    public long freeBytes() {
        return limitBytes - usedBytes.get();
    }

    /** Takes the bytes and returns true, unless that would exceed the limit. */
    public boolean tryTake(long bytes) {
        if (usedBytes.addAndGet(bytes) <= limitBytes) {
            return true;
        }
        giveBack(bytes);
        return false;
    }

    /** Takes the bytes even if that exceeds the limit. Use it for memory that is already allocated. */
    public void take(long bytes) {
        usedBytes.addAndGet(bytes);
    }

    public void giveBack(long bytes) {
        usedBytes.addAndGet(-bytes);
    }
}
