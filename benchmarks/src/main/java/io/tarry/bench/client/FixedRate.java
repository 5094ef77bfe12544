package io.tarry.bench.client;

import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;

/** Spaces out the records of a producer. */
public final class FixedRate {
    private FixedRate() {}

    /** Calls {@code send} at even intervals, with the value of {@link System#nanoTime} at which the call was due. It catches up after a stall. */
    public static void run(long count, long intervalNs, LongConsumer send) {
        long startNs = System.nanoTime();
        for (long i = 0; i < count; i++) {
            long dueNs = startNs + i * intervalNs;
            while (dueNs - System.nanoTime() > 0) {
                LockSupport.parkNanos(dueNs - System.nanoTime());
            }
            send.accept(dueNs);
        }
    }
}
