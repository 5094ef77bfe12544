package io.tarry.store.testing;

/**
 * Unwinds the stack of a process that has died in a disk operation. An error, so that the product does not catch it.
 */
public final class Crash extends Error {
    public Crash() {
        super("The simulated process has died", null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
    }
}
