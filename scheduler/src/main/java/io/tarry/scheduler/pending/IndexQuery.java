package io.tarry.scheduler.pending;

import io.tarry.store.env.IoTask;
import io.tarry.store.file.DamagedFileException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** Something that only the thread which owns an index can answer. */
public interface IndexQuery<T> {
    T answer() throws IOException;

    /** Returns the work of answering into a future. A file that cannot be read fails only the question. */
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
