package io.tarry.store.command;

import io.tarry.store.env.IoTask;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Submits work to the writer thread, which appends to the log. Any thread may call these methods. */
public interface WriteQueue {
    /**
     * Queues a command and starts the write. If the caller is an event loop and the command is
     * {@linkplain WriteCommand#isQuick quick}, the loop writes it itself after reading all its sockets, so the requests
     * of one burst share a frame. Otherwise this wakes the writer thread.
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

    /**
     * Wakes the writer because a condition that it may be waiting for, such as room in an index's queue, has been met.
     */
    void wakeWriter();

    /** Completes when the state and the indexes, as of some moment after this call, are on disk. */
    CompletableFuture<?> checkpoint();

    /** Completes when a frame that is appended after this call has committed. */
    default CompletableFuture<?> commitEmptyFrame() {
        return FunctionCommand.submit(this, 0, frame -> {
            frame.requireFlush(); // Without this, a frame with no entries would not be written.
            return true;
        });
    }
}
