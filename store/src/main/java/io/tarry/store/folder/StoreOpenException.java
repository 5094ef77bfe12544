package io.tarry.store.folder;

import io.tarry.store.file.DamagedFileException;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Thrown when the data folder cannot be opened. The message is one line for the operator, with the cause and the
 * remedy.
 */
public final class StoreOpenException extends RuntimeException {
    public StoreOpenException(String message) {
        super(message);
    }

    public StoreOpenException(String message, Throwable cause) {
        super(message, cause);
    }

    /** Wraps a failure to read or write the data folder in a message for the operator. */
    public static StoreOpenException of(Path root, IOException cause) {
        String message = cause instanceof DamagedFileException
                ? cause.getMessage() + ". Starting would lose data that was on disk. "
                        + DamagedFileException.repairAdvice(root)
                : "Cannot use the data folder %s (%s). Check that it is a writable folder on a disk with room, or choose another with --data-dir."
                        .formatted(root, cause);
        return new StoreOpenException(message, cause);
    }
}
