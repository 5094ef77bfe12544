package io.tarry.server.cli;

import org.jspecify.annotations.Nullable;

/** Thrown when a command fails. The message is one line, with the cause and the remedy. */
public sealed class CommandFailure extends RuntimeException {
    /** A failure that may pass, as while a broker restarts or a cluster elects a leader. */
    static final class Passing extends CommandFailure {
        Passing(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    CommandFailure(String message) {
        super(message);
    }

    CommandFailure(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
