package io.tarry.store.testing;

/**
 * Unwinds the stack of a simulated process that has died in a disk operation. It is an {@link Error}, so that
 * production code does not catch it.
 */
public final class Crash extends Error {
    public Crash() {
        super("The simulated process has died", null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
    }
}
