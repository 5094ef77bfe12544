package io.tarry.store.command;

import io.tarry.store.env.IoTask;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The way to the writer thread, which is the only thread that appends to the log. Any thread may call these methods.
 */
public interface WriteQueue {
    /**
     * Queues a command and starts the write. An event loop writes {@linkplain WriteCommand#isQuick quick} commands
     * itself, once it has read all its sockets, so the requests of one burst share a frame. In every other case the
     * writer thread is woken.
     */
    default void submit(WriteCommand command) {
        submitAll(List.of(command));
    }

    /** Queues several commands in order, and starts the write as {@link #submit} does. */
    void submitAll(List<? extends WriteCommand> commands);

    /** The most bytes of entries that one command may add. */
    int maxEntryBytes();

    /** Runs a task on the writer thread, between two frames. If the store stops first, the future never completes. */
    CompletableFuture<?> onWriter(IoTask task);

    /** Tells the writer that something it was waiting for, such as room in an index, is there. */
    void wakeWriter();

    /** Completes when the state and the indexes, as of some moment after this call, are on disk. */
    CompletableFuture<?> checkpoint();

    /** Completes when a frame that is appended after this call has committed. */
    default CompletableFuture<?> commitEmptyFrame() {
        return FunctionCommand.submit(this, 0, frame -> {
            frame.requireFlush(); // A frame with no entries is written only if it has to be flushed.
            return true;
        });
    }
}
