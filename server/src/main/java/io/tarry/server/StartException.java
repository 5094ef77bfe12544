package io.tarry.server;

/** The server cannot start, for a reason that its operator can put right. The message gives cause and remedy. */
public final class StartException extends Exception {
    /** Wraps an exception whose own message is meant for the operator. */
    StartException(Exception cause) {
        super(cause.getMessage(), cause);
    }
}
