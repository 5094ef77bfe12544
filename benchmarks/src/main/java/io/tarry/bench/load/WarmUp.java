package io.tarry.bench.load;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Warms a broker up in several short steps, so that one which reaches the limit on bytes early still gets the full time for its JIT compiler. */
final class WarmUp {
    private static final long MAX_BYTES = 4L << 30;
    private static final int STEPS = 10;

    /** Sends a load until its time is up or its bytes have been sent. Small requests have one record each, and so warm up the code for requests with far fewer bytes. */
    interface Step {
        void send(boolean hasSmallRequests, Duration time, long maxBytes) throws Exception;
    }

    private WarmUp() {}

    static void run(Duration time, Step load) throws Exception {
        Duration part = time.dividedBy(STEPS);
        for (int step = 0; step < STEPS; step++) {
            long endNs = System.nanoTime() + part.toNanos();
            load.send(/* hasSmallRequests= */ step < STEPS / 2 && step % 2 == 0, part, MAX_BYTES / STEPS);
            TimeUnit.NANOSECONDS.sleep(endNs - System.nanoTime());
        }
        Thread.sleep(CpuMeter.IDLE_WAIT_MS);
    }
}
