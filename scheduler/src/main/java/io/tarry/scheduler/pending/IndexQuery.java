package io.tarry.scheduler.pending;

import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** A query that has to run on the thread that owns an index. */
public interface IndexQuery<T> {
    T answer() throws IOException;

    /**
     * Returns a task that runs the query and completes the future. A damaged file fails only that future, and does not
     * stop the thread.
     */
    default IoTask into(CompletableFuture<T> result) {
        return () -> {
            try {
                result.complete(answer());
            } catch (DamagedFileException e) {
                result.completeExceptionally(e);
            }
        };
    }
}
