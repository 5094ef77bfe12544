package io.tarry.store.queue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Counts the readers that began before some moment, so that files are unmapped only once all of those have finished.
 */
public final class QueuePin implements AutoCloseable {
    /** The readers, and one more until the moment. */
    private final AtomicInteger references = new AtomicInteger(1);

    private final CompletableFuture<QueuePin> released = new CompletableFuture<>();

    QueuePin() {}

    /** Returns false if it is too late. */
    boolean retain() {
        return references.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    CompletableFuture<QueuePin> released() {
        return released;
    }

    @Override
    public void close() {
        if (references.decrementAndGet() == 0) {
            released.complete(this);
        }
    }
}
