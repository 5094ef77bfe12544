package io.tarry.fuzz;

import io.tarry.broker.testing.BoundaryScenario;

/** Each byte chooses among boundary values for settings and batches. Whatever the broker accepts, it must keep. */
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
