package io.tarry.server;

/**
 * Thrown when the server cannot start, for a reason that the operator can fix. The message gives the cause and the
 * remedy.
 */
public final class StartException extends Exception {
    /** Wraps an exception whose own message is meant for the operator. */
    StartException(Exception cause) {
        super(cause.getMessage(), cause);
    }
}
