package io.tarry.server.cli;

/** A command cannot do its job. The message is one line, with the cause and the remedy. */
public final class CommandFailure extends RuntimeException {
    CommandFailure(String message) {
        super(message);
    }

    CommandFailure(String message, Throwable cause) {
        super(message, cause);
    }
}
