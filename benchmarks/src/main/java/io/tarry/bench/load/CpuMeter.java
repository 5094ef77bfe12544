package io.tarry.bench.load;

import io.tarry.bench.server.BrokerProcess;
import java.util.function.DoubleSupplier;

/** Measures the elapsed time and the broker's CPU time since this meter was created. */
final class CpuMeter {
    /** How long a broker is given for its deferred work. */
    static final long IDLE_WAIT_MS = 700;

    private final DoubleSupplier brokerCpuSeconds;
    private final double startCpuSeconds;
    private final long startNs = System.nanoTime();

    CpuMeter(BrokerProcess server) {
        this(server::cpuSeconds);
    }

    CpuMeter(DoubleSupplier brokerCpuSeconds) {
        this.brokerCpuSeconds = brokerCpuSeconds;
        this.startCpuSeconds = brokerCpuSeconds.getAsDouble();
    }

    double seconds() {
        return (System.nanoTime() - startNs) / 1e9;
    }

    double cpuSeconds() {
        return brokerCpuSeconds.getAsDouble() - startCpuSeconds;
    }

    /** Like {@link #cpuSeconds}, but first waits for the broker's deferred work, such as flushing and indexing. */
    double cpuSecondsOnceIdle() throws InterruptedException {
        Thread.sleep(IDLE_WAIT_MS);
        return cpuSeconds();
    }
}
