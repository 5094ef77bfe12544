package io.tarry.store.queue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts the readers that began before some moment, so that files are unmapped only once all of those have finished. */
public final class Pin implements AutoCloseable {
    /** The readers, and one more until the moment. */
    private final AtomicInteger holders = new AtomicInteger(1);

    private final CompletableFuture<Pin> released = new CompletableFuture<>();

    Pin() {}

    /** Returns false if it is too late. */
    boolean hold() {
        return holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    CompletableFuture<Pin> released() {
        return released;
    }

    @Override
    public void close() {
        if (holders.decrementAndGet() == 0) {
            released.complete(this);
        }
    }
}
