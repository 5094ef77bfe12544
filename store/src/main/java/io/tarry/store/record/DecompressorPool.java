package io.tarry.store.record;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Lends {@link Decompressor}s, which hold native memory. It grows to the number of threads that use one at once. */
public final class DecompressorPool implements AutoCloseable {
    private final Deque<Decompressor> idle = new ConcurrentLinkedDeque<>();

    public Decompressor borrow() {
        Decompressor last = idle.pollFirst();
        return last == null ? new Decompressor() : last;
    }

    public void giveBack(Decompressor decompressor) {
        idle.addFirst(decompressor);
    }

    /** Nothing may be on loan. */
    @Override
    public void close() {
        idle.forEach(Decompressor::close);
        idle.clear();
    }
}
