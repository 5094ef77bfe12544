package io.tarry.store;

/** The data folder cannot be opened. The message is one line for the operator, with the cause and the remedy. */
public final class StoreOpenException extends RuntimeException {
    StoreOpenException(String message) {
        super(message);
    }

    StoreOpenException(String message, Throwable cause) {
        super(message, cause);
    }
}
