package io.tarry.server.cli;

import org.jspecify.annotations.Nullable;

/** Thrown when a command fails. The message is one line, with the cause and the remedy. */
public sealed class CommandFailure extends RuntimeException {
    /** A failure after which another attempt may work, as when a broker restarts or a cluster elects a leader. */
    static final class Retriable extends CommandFailure {
        Retriable(String message, @Nullable Throwable cause) {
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
