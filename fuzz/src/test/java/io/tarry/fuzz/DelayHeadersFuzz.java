package io.tarry.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.store.testing.Message;
import io.tarry.store.testing.TestBatch;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * Fuzzes the delay headers. Each input line is a header of one record, written {@code name=value}. A name of one
 * character selects one of the delay headers.
 */
public final class DelayHeadersFuzz {
    private static final List<String> NAMES =
            List.of("x-delay", "x-deliver-at", "x-delay-level", "x-delay-id", "x-delay-cancel");
    private static final SharedBroker BROKER = new SharedBroker();

    private DelayHeadersFuzz() {}

    /** Loads the classes before the time limit on an input applies. */
    public static void fuzzerInitialize() throws IOException {
        fuzzerTestOneInput("x-delay=1s\nx-delay-id=1".getBytes(UTF_8));
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        var message = Message.message("v");
        for (String line : new String(input, StandardCharsets.ISO_8859_1).split("\n", 8)) {
            String[] pair = line.split("=", 2);
            String name = pair[0].length() == 1 ? NAMES.get(pair[0].charAt(0) % NAMES.size()) : pair[0];
            message = message.withBinaryHeader(
                    name, pair.length == 1 ? null : pair[1].getBytes(StandardCharsets.ISO_8859_1));
        }
        BROKER.produce(TestBatch.batch(message).encode());
    }
}
