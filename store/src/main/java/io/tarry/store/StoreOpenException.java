package io.tarry.store;

/** The data folder cannot be opened. The message is one line for the operator, with the cause and the remedy. */
public final class StoreOpenException extends RuntimeException {
    public StoreOpenException(String message) {
        super(message);
    }

    public StoreOpenException(String message, Throwable cause) {
        super(message, cause);
    }
}
