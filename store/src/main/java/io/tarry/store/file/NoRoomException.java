package io.tarry.store.file;

import java.io.IOException;

/**
 * Thrown when a queue or index file cannot be written, most likely because the disk is full. Nothing has changed, so
 * the call can be retried.
 */
public final class NoRoomException extends IOException {
    public NoRoomException(IOException cause) {
        super(cause.getMessage(), cause);
    }
}
