package io.tarry.store.record;

import io.tarry.store.memory.HeapLimits;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;

/** Lends {@link Decompressor}s, which hold buffers and native memory. Thread-safe. */
public final class DecompressorPool implements AutoCloseable {
    private final Deque<Decompressor> idle = new ConcurrentLinkedDeque<>();
    private final AtomicInteger idleCount = new AtomicInteger();
    private final ReentrantLock largeBatchLock = new ReentrantLock();
    private final long maxIdle;

    public DecompressorPool(HeapLimits heap) {
        maxIdle = 2 + heap.cacheBytes() / Decompressor.MAX_KEPT_BYTES;
    }

    /** The same thread must give it back. */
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

    /** Nothing may be on loan. */
    @Override
    public void close() {
        idle.forEach(Decompressor::close);
        idle.clear();
    }
}
