package io.tarry.store.dispatch;

import io.tarry.store.codec.Decoder;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.format.Entry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * A cache on disk that is built from committed entries. It must be possible to rebuild it from the entries alone.
 *
 * <p>Replay cannot undo a write, so an index's files are append-only or immutable. Each checkpoint stores a manifest of
 * those files, and {@link #load} drops whatever is newer than the manifest. Methods are called on the writer thread, or
 * during recovery.
 */
public interface LogIndex {
    /** The name of the index's section in the checkpoint. */
    String name();

    /**
     * Restores the index to the state that a checkpoint's manifest describes.
     *
     * @throws DamagedFileException if the files do not match the manifest. The index is then cleared and rebuilt.
     */
    void load(Decoder manifest) throws IOException;

    /** Empties the index, and deletes its files. */
    void clear() throws IOException;

    /** Called for each committed entry in log order, before the state machines apply it. */
    void add(Entry entry) throws IOException;

    /** Called after the last entry of each frame. */
    default void frameEnded() {}

    /**
     * Captures the index with the entries added so far. An index that has its own thread completes the future on that
     * thread.
     */
    CompletableFuture<Capture> capture();

    /** Whether the index's own thread has too large a backlog. Appends then pause until the index wakes the writer. */
    default boolean isBehind() {
        return false;
    }

    /**
     * Does the pending work of the index's own thread on the calling thread. Called only while the index's thread is
     * not running.
     */
    default void catchUp() throws IOException {}

    /** The state of an index at one moment, for a checkpoint. The checkpoint thread calls these methods. */
    interface Capture {
        /** Makes the files durable, and returns their manifest. May be called again after a failure. */
        ByteBuffer sync() throws IOException;

        /**
         * Whether the index has all its content. If not, it is left out of the checkpoint, so that the next start
         * rebuilds it.
         */
        default boolean isComplete() {
            return true;
        }

        /**
         * Called when the checkpoint is durable. The index may then delete the files that only older checkpoints need.
         */
        default void published() throws IOException {}
    }
}
