package io.tarry.store.queue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A reference count of the readers of the queues that started in one period. Old files are unmapped only when all those
 * readers have finished.
 */
public final class QueuePin implements AutoCloseable {
    /** One reference for each reader, and one more for as long as this is the current pin. */
    private final AtomicInteger references = new AtomicInteger(1);

    private final CompletableFuture<QueuePin> released = new CompletableFuture<>();

    QueuePin() {}

    /** Adds a reader. Returns false if the count has already dropped to zero. */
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
