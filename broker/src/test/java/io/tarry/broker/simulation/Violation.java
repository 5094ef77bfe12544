package io.tarry.broker.simulation;

/** Thrown when the broker violates one of its guarantees. */
final class Violation extends AssertionError {
    Violation(String message, Throwable cause) {
        super(message, cause);
    }

    @com.google.errorprone.annotations.FormatMethod
    static void check(boolean holds, String otherwise, Object... arguments) {
        if (!holds) {
            throw new Violation(otherwise.formatted(arguments), null);
        }
    }
}
