package io.tarry.store.record;

import io.tarry.store.memory.HeapLimits;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;

/** A pool of {@link Decompressor}s, which are worth reusing because they own buffers and native memory. Thread-safe. */
public final class DecompressorPool implements AutoCloseable {
    private final Deque<Decompressor> idle = new ConcurrentLinkedDeque<>();
    private final AtomicInteger idleCount = new AtomicInteger();
    private final ReentrantLock largeBatchLock = new ReentrantLock();
    private final long maxIdle;

    public DecompressorPool(HeapLimits heap) {
        maxIdle = 2 + heap.cacheBytes() / Decompressor.MAX_KEPT_BYTES;
    }

    /** Takes a decompressor from the pool. The same thread must return it with {@link #giveBack}. */
    public Decompressor borrow() {
        Decompressor last = idle.pollFirst();
        if (last == null) {
            return new Decompressor(largeBatchLock);
        }
        idleCount.decrementAndGet();
        return last;
    }

    public void giveBack(Decompressor decompressor) {
        decompressor.endLargeBatch();
        if (idleCount.incrementAndGet() <= maxIdle) {
            idle.addFirst(decompressor);
        } else {
            idleCount.decrementAndGet();
            decompressor.close();
        }
    }

    /** Closes the pooled decompressors. All borrowed ones must have been returned. */
    @Override
    public void close() {
        idle.forEach(Decompressor::close);
        idle.clear();
    }
}
