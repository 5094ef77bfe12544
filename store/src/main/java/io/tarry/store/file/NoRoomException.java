package io.tarry.store.file;

import java.io.IOException;

/**
 * A cache could not be written, most likely because the disk is full. Nothing has changed, so it can be tried again.
 */
public final class NoRoomException extends IOException {
    public NoRoomException(IOException cause) {
        super(cause.getMessage(), cause);
    }
}
