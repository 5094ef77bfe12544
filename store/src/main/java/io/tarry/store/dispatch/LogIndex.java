package io.tarry.store.dispatch;

import io.tarry.store.codec.Decoder;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.format.Entry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * A cache on disk that committed entries fill. It must be able to rebuild itself from the entries alone.
 *
 * <p>Replay cannot undo a write, so an index's files are append-only or immutable. A checkpoint publishes a manifest of
 * them, and {@link #load} drops whatever is newer. Methods are called on the writer thread, or during recovery.
 */
public interface LogIndex {
    /** Names the index's section in the checkpoint. */
    String name();

    /**
     * Returns to the moment of a manifest.
     *
     * @throws DamagedFileException if the files do not match it. The index is then cleared and rebuilt.
     */
    void load(Decoder manifest) throws IOException;

    /** Drops everything, on disk too. */
    void clear() throws IOException;

    /** Sees each committed entry in log order, before the state machines do. */
    void add(Entry entry) throws IOException;

    /** Called after the last entry of each frame. */
    default void frameEnded() {}

    /** Fixes the index as of the entries added so far. One that works on its own thread completes the future there. */
    CompletableFuture<Capture> capture();

    /** Whether its own thread has too much to do. Appends then pause until the index wakes the writer. */
    default boolean isBehind() {
        return false;
    }

    /** Does the work of the index's own thread. Called only while that thread is not running. */
    default void catchUp() throws IOException {}

    /** An index at one moment. The checkpoint thread calls these methods. */
    interface Capture {
        /** Makes the files durable, and returns their manifest. May be called again after a failure. */
        ByteBuffer sync() throws IOException;

        /** An incomplete index is left out of the checkpoint, so that the next start rebuilds it. */
        default boolean isComplete() {
            return true;
        }

        /** The checkpoint is durable, so files that only older ones need can go. */
        default void published() throws IOException {}
    }
}
