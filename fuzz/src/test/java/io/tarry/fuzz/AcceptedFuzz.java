package io.tarry.fuzz;

import io.tarry.broker.testing.BoundaryScenario;

/**
 * Fuzzes settings and batches: each input byte chooses among boundary values. The broker must keep everything that it
 * accepts.
 */
public final class AcceptedFuzz {
    private AcceptedFuzz() {}

    /** Loads the classes before the time limit on an input applies. */
    public static void fuzzerInitialize() {
        fuzzerTestOneInput(new byte[] {3});
    }

    public static void fuzzerTestOneInput(byte[] input) {
        var unused = BoundaryScenario.run(input);
    }
}
