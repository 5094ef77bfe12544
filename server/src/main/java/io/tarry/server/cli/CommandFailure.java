package io.tarry.server.cli;

/** Thrown when a command fails. The message is one line, with the cause and the remedy. */
public final class CommandFailure extends RuntimeException {
    CommandFailure(String message) {
        super(message);
    }

    CommandFailure(String message, Throwable cause) {
        super(message, cause);
    }
}
